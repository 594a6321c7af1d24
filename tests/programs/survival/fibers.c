/*
 * Stresses allocation on stacks that the program makes itself, and unmaps again.
 * Planted: fn=leak_on_fiber count=10 bytes=40960
 */
#include "support.h"

#include <sys/mman.h>
#include <ucontext.h>

NOINLINE void leak_on_fiber(void)
{
    LEAK_BLOCKS(1);
}

int main(void)
{
    for (size_t size = 320 << 10; size; size -= 32 << 10) {
        ucontext_t scheduler, fiber;
        CHECK(!getcontext(&fiber));
        fiber.uc_stack.ss_sp = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        fiber.uc_stack.ss_size = size;
        fiber.uc_link = &scheduler;
        makecontext(&fiber, leak_on_fiber, 0);
        CHECK(!swapcontext(&scheduler, &fiber) && !munmap(fiber.uc_stack.ss_sp, size));
    }
    say_ok();
}
