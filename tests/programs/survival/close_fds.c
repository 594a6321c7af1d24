/*
 * Stresses daemon-style start: closefrom(3), chdir, then 32 files of its own take over the freed
 * descriptor numbers. They must not be read, written or closed by the tool or its unwinder.
 * Planted: fn=leak_after_closefrom count=10 bytes=40960
 */
#include "support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

NOINLINE void leak_after_closefrom(void)
{
    LEAK_BLOCKS(10);
}
/* A frame with no unwind data makes libunwind test addresses by writing them to a pipe it keeps. */
#ifdef __x86_64__
void bare_call(void (*)(void));
__asm__(".pushsection .text\nbare_call: push %rbp\nmov %rsp, %rbp\ncall *%rdi\npop %rbp\nret\n.popsection");
#else
#define bare_call(f) f()
#endif
static void churn(void)
{
    for (int i = 0; i < 200; i++)
        free(keep(malloc(100 + i)));
}
static NOINLINE void deep(int n)
{
    char pad[5000];
    keep(pad);
    bare_call(churn);
    if (n)
        deep(n - 1);
    keep(pad);
}
int main(void)
{
    int fd[32];
    struct stat before[32], after;
    deep(1);
#if __GLIBC_PREREQ(2, 34)
    closefrom(3);
#else
    for (int i = 3; i < 1024; i++)
        close(i);
#endif
    CHECK(!chdir("/"));
    for (int i = 0; i < 32; i++) {
        fd[i] = memfd_create("own", 0);
        CHECK(pwrite(fd[i], "data", 4, 0) == 4 && !fstat(fd[i], &before[i]));
    }
    deep(50);
    leak_after_closefrom();
    usleep(50000); /* lets a background writer thread run */
    for (int i = 0; i < 32; i++) {
        CHECK(!fstat(fd[i], &after) && after.st_ino == before[i].st_ino);
        CHECK(after.st_size == 4 && lseek(fd[i], 0, SEEK_CUR) == 0);
    }
    say_ok();
}
