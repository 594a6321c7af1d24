/* Jumps to the function that before_backward_pass returns, with the arguments as they came. C cannot promise
 * to pass on the place for a C++ result, and its frame would stand in every stack of the pass. */
#include "shim/base/assembly.inc"

#define EXECUTE _ZN5torch8autograd6Engine7executeERKSt6vectorINS0_4EdgeESaIS3_EERKS2_IN2at6TensorESaIS9_EEbbbS7_

    .text

#if defined __x86_64__

BEGIN_EXPORTED(EXECUTE)
    sub $56, %rsp
    .cfi_adjust_cfa_offset 56
    mov %rdi, (%rsp)
    mov %rsi, 8(%rsp)
    mov %rdx, 16(%rsp)
    mov %rcx, 24(%rsp)
    mov %r8, 32(%rsp)
    mov %r9, 40(%rsp)
    mov %rsi, %rdi /* the place for the result comes before `this` */
    call before_backward_pass
    mov (%rsp), %rdi
    mov 8(%rsp), %rsi
    mov 16(%rsp), %rdx
    mov 24(%rsp), %rcx
    mov 32(%rsp), %r8
    mov 40(%rsp), %r9
    add $56, %rsp
    .cfi_adjust_cfa_offset -56
    jmp *%rax
END(EXECUTE)

#elif defined __aarch64__

BEGIN_EXPORTED(EXECUTE)
    stp x29, x30, [sp, -80]!
    .cfi_def_cfa_offset 80
    .cfi_offset x29, -80
    .cfi_offset x30, -72
    stp x0, x1, [sp, 16]
    stp x2, x3, [sp, 32]
    stp x4, x5, [sp, 48]
    stp x6, x8, [sp, 64] /* x8 is the place for the result */
    bl before_backward_pass
    mov x16, x0
    ldp x0, x1, [sp, 16]
    ldp x2, x3, [sp, 32]
    ldp x4, x5, [sp, 48]
    ldp x6, x8, [sp, 64]
    ldp x29, x30, [sp], 80
    .cfi_def_cfa_offset 0
    .cfi_restore x29
    .cfi_restore x30
    br x16
END(EXECUTE)

#endif

    .section .note.GNU-stack, "", %progbits
