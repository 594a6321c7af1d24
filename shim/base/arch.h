/* All that depends on the processor, with arch.S and hooks/dlsym.S. */
#ifndef MLEAK_BASE_ARCH_H
#define MLEAK_BASE_ARCH_H

#include <stdint.h>

/* Enough to find a frame's caller. */
struct registers {
    uintptr_t pc, sp, fp;
};

/* Stores the caller's registers as they will be once this returns. */
void read_registers(struct registers *registers);

/* Those of the function that called this one. The frame pointer is the first word of a frame record. */
#define CALLERS_REGISTERS                                                                         \
    ((struct registers){(uintptr_t)__builtin_return_address(0), (uintptr_t)__builtin_dwarf_cfa(), \
                        *(const uintptr_t *)__builtin_frame_address(0)})

void call_on_stack(void *argument, void (*function)(void *), void *stack_top);

/* Zeroes the stack from `bottom` up to the caller's frame. It uses none of it itself. */
void wipe_stack_from(uintptr_t bottom);

#if defined __x86_64__

#define LIBUNWIND_FRAME_POINTER UNW_X86_64_RBP
#define LIBUNWIND_PC UNW_X86_64_RIP
#define FIRST_GLIBC "GLIBC_2.2.5"

static inline uintptr_t strip_signature(uintptr_t return_address)
{
    return return_address;
}

#elif defined __aarch64__

#define LIBUNWIND_FRAME_POINTER UNW_AARCH64_X29
#define LIBUNWIND_PC UNW_AARCH64_PC
#define FIRST_GLIBC "GLIBC_2.17"

/* Pointer authentication keeps its code above the address. */
static inline uintptr_t strip_signature(uintptr_t return_address)
{
    return return_address & (((uintptr_t)1 << 48) - 1);
}

#else
#error "mleak supports x86-64 and aarch64"
#endif

#endif
