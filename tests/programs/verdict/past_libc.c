/* Memory is mapped by bare system calls, as a statically linked allocator may do.
 * Needs: cc
 * Expect: untracked
 * Usage: past_libc [fixed]
 */
#include "support.h"

#include <sys/mman.h>
#include <sys/syscall.h>

int main(int argc, char **argv)
{
    for (int step = 0; step < 100; step++) {
        void *pages = (void *)syscall(SYS_mmap, NULL, 1L << 20, PROT_READ | PROT_WRITE,
                                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0L);
        if (has_argument(argc, argv, "fixed"))
            syscall(SYS_munmap, pages, 1L << 20);
        work_for(1000);
    }
}
