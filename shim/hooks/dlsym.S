/* Jumps to whichever function choose_dlsym returns. A call would make the shim the caller, to which RTLD_NEXT
 * and RTLD_DEFAULT are relative. */
#include "shim/base/assembly.inc"

    .text

#if defined __x86_64__

BEGIN_EXPORTED(dlsym)
    sub $24, %rsp
    .cfi_adjust_cfa_offset 24
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    call choose_dlsym
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    add $24, %rsp
    .cfi_adjust_cfa_offset -24
    jmp *%rax
END(dlsym)

#elif defined __aarch64__

BEGIN_EXPORTED(dlsym)
    stp x29, x30, [sp, -32]!
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -32
    .cfi_offset x30, -24
    stp x0, x1, [sp, 16]
    bl choose_dlsym
    mov x16, x0
    ldp x0, x1, [sp, 16]
    ldp x29, x30, [sp], 32
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    br x16
END(dlsym)

#endif

    .section .note.GNU-stack, "", %progbits
