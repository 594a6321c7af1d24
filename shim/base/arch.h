/* All that depends on the processor, with arch.S. */
#ifndef MLEAK_BASE_ARCH_H
#define MLEAK_BASE_ARCH_H

#include <stdint.h>
#include <ucontext.h>

/* Enough to find a frame's caller. */
struct registers {
    uintptr_t pc, sp, fp;
};

/* Stores the caller's registers as they will be once this returns. */
void read_registers(struct registers *registers);

void call_on_stack(void *argument, void (*function)(void *), void *stack_top);

#if defined __x86_64__

#define LIBUNWIND_FRAME_POINTER UNW_X86_64_RBP

static inline void write_context(void *context, const struct registers *registers, uintptr_t every_other)
{
    greg_t *all = ((ucontext_t *)context)->uc_mcontext.gregs;
    for (int i = 0; i < REG_RIP; i++)
        all[i] = (greg_t)every_other;
    all[REG_RIP] = (greg_t)registers->pc;
    all[REG_RSP] = (greg_t)registers->sp;
    all[REG_RBP] = (greg_t)registers->fp;
}

static inline uintptr_t strip_signature(uintptr_t return_address)
{
    return return_address;
}

#elif defined __aarch64__

#define LIBUNWIND_FRAME_POINTER UNW_AARCH64_X29

static inline void write_context(void *context, const struct registers *registers, uintptr_t every_other)
{
    mcontext_t *all = &((ucontext_t *)context)->uc_mcontext;
    for (int i = 0; i < 31; i++)
        all->regs[i] = every_other;
    all->pc = registers->pc;
    all->sp = registers->sp;
    all->regs[29] = registers->fp;
}

/* Pointer authentication keeps its code above the address. */
static inline uintptr_t strip_signature(uintptr_t return_address)
{
    return return_address & (((uintptr_t)1 << 48) - 1);
}

#else
#error "mleak supports x86-64 and aarch64"
#endif

#endif
