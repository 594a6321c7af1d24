/* See arch.h. */
#include "shim/base/assembly.inc"

    .text

#if defined __x86_64__

BEGIN(read_registers)
    mov (%rsp), %rax
    mov %rax, (%rdi)
    lea 8(%rsp), %rax
    mov %rax, 8(%rdi)
    mov %rbp, 16(%rdi)
    ret
END(read_registers)

BEGIN(call_on_stack)
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
    mov %rdx, %rsp
    call *%rsi
    leave
    .cfi_def_cfa %rsp, 8
    ret
END(call_on_stack)

BEGIN(wipe_stack_from)
    jmp 2f
1:  movq $0, (%rdi)
    add $8, %rdi
2:  cmp %rsp, %rdi
    jb 1b
    ret
END(wipe_stack_from)

#elif defined __aarch64__

BEGIN(read_registers)
    mov x1, sp
    stp x30, x1, [x0]
    str x29, [x0, 16]
    ret
END(read_registers)

BEGIN(call_on_stack)
    stp x29, x30, [sp, -16]!
    .cfi_def_cfa_offset 16
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    mov x29, sp
    .cfi_def_cfa_register x29
    mov sp, x2
    blr x1
    mov sp, x29
    ldp x29, x30, [sp], 16
    .cfi_def_cfa sp, 0
    .cfi_restore x29
    .cfi_restore x30
    ret
END(call_on_stack)

BEGIN(wipe_stack_from)
    b 2f
1:  str xzr, [x0], 8
2:  cmp sp, x0
    b.hi 1b
    ret
END(wipe_stack_from)

#endif

    .section .note.GNU-stack, "", %progbits
