/* Begin and end a function in assembly. */
#define BEGIN_EXPORTED(name) .globl name; .type name, %function; .p2align 4; name: .cfi_startproc
#define BEGIN(name) .hidden name; BEGIN_EXPORTED(name)
#define END(name) .cfi_endproc; .size name, . - name
