#include "shim/base/aside.h"

#include "shim/base/arch.h"
#include "shim/base/pages.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_SIZE = 256 << 10, GUARD_SIZE = 64 << 10 };

static char *bottom;
static bool in_use;

bool aside_start(void)
{
    char *guard = raw_map(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!guard || syscall(SYS_mprotect, guard + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) != 0)
        return false;
    bottom = guard + GUARD_SIZE;
    return true;
}

void run_aside(void (*work)(void *), void *argument)
{
    if (in_use) {
        work(argument);
        return;
    }
    uint64_t all = ~(uint64_t)0, before;
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, &before, sizeof all);
    in_use = true;
    call_on_stack(argument, work, bottom + STACK_SIZE);
    in_use = false;
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, sizeof before);
}

void aside_forget(void)
{
    in_use = false;
}

bool aside_contains(uintptr_t address)
{
    return address - (uintptr_t)bottom < STACK_SIZE;
}

uintptr_t aside_end(void)
{
    return (uintptr_t)bottom + STACK_SIZE;
}
