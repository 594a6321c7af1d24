/*
 * Stresses vfork (with a failing exec, then _exit in the shared address space), posix_spawn,
 * system, then exec of itself under the same pid, as a pyenv shim or launcher script does. The
 * leak comes after the exec.
 * Planted: fn=leak_after_exec count=10 bytes=40960
 */
#include "support.h"

#include <spawn.h>
#include <sys/wait.h>

NOINLINE void leak_after_exec(void)
{
    LEAK_BLOCKS(10);
}
static NOINLINE int run_vfork(const char *path)
{
    int st;
    pid_t p = vfork();
    if (!p) {
        execl(path, path, (char *)0);
        _exit(42);
    }
    CHECK(waitpid(p, &st, 0) == p && WIFEXITED(st));
    return WEXITSTATUS(st);
}
int main(int argc, char **argv)
{
    if (argc > 1) {
        leak_after_exec();
        say_ok();
        return 0;
    }
    char *args[] = {"/bin/true", 0};
    pid_t p;
    int st;
    CHECK(run_vfork("/bin/true") == 0);
    CHECK(run_vfork("/nonexistent/program") == 42);
    CHECK(!posix_spawn(&p, args[0], 0, 0, args, environ) && waitpid(p, &st, 0) == p && st == 0);
    CHECK(system("true") == 0);
    execl("/proc/self/exe", argv[0], "again", (char *)0);
    return 1;
}
