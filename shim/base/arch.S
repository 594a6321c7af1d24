/* See arch.h. */
#define BEGIN_EXPORTED(name) .globl name; .type name, %function; .p2align 4; name: .cfi_startproc
#define BEGIN(name) .hidden name; BEGIN_EXPORTED(name)
#define END(name) .cfi_endproc; .size name, . - name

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
