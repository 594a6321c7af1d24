#include "shim/base/side_stack.h"

#include "shim/base/arch.h"
#include "shim/base/pages.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { STACK_SIZE = 256 << 10, GUARD_SIZE = 64 << 10 };

static char *bottom;
static bool in_use;
static struct {
    uint64_t blocked;
    uintptr_t sp;
} program;

bool side_stack_start(void)
{
    char *guard = raw_map(NULL, GUARD_SIZE + STACK_SIZE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (!guard || syscall(SYS_mprotect, guard + GUARD_SIZE, STACK_SIZE, PROT_READ | PROT_WRITE) != 0)
        return false;
    bottom = guard + GUARD_SIZE;
    return true;
}

static void set_blocked(uint64_t signals, uint64_t *before)
{
    syscall(SYS_rt_sigprocmask, SIG_SETMASK, &signals, before, sizeof signals);
}

void run_on_side_stack(void (*work)(void *), void *argument)
{
    if (in_use) {
        work(argument);
        return;
    }
    struct registers here;
    read_registers(&here);
    program.sp = here.sp;
    set_blocked(~(uint64_t)0, &program.blocked);
    in_use = true;
    call_on_stack(argument, work, bottom + STACK_SIZE);
    in_use = false;
    set_blocked(program.blocked, NULL);
}

static void unblock_for_a_moment(void *unused)
{
    (void)unused;
    set_blocked(program.blocked, NULL);
    set_blocked(~(uint64_t)0, NULL);
}

uint64_t side_stack_deliver_signals(void)
{
    enum { CALL_FRAME = 256 }; /* more than call_on_stack has left on the program's stack */
    uint64_t waiting = 0;
    syscall(SYS_rt_sigpending, &waiting, sizeof waiting);
    waiting &= ~program.blocked;
    if (waiting)
        call_on_stack(NULL, unblock_for_a_moment, (void *)((program.sp - CALL_FRAME) & -(uintptr_t)16));
    return waiting;
}

void side_stack_forget(void)
{
    in_use = false;
}

bool side_stack_contains(uintptr_t address)
{
    return address - (uintptr_t)bottom < STACK_SIZE;
}

uintptr_t side_stack_end(void)
{
    return (uintptr_t)bottom + STACK_SIZE;
}
