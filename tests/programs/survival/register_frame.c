/*
 * Stresses a JIT registers unwind tables with __register_frame, as LLVM does for XLA and numba.
 * libgcc 12 and older then call malloc while holding their frame lock, so a tool that unwinds
 * with that libgcc deadlocks (x86-64 only).
 * Planted: fn=leak_after_register count=10 bytes=40960
 */
#include "support.h"

#include <stdint.h>
#include <unwind.h>

NOINLINE void leak_after_register(void)
{
    LEAK_BLOCKS(10);
}
void __register_frame(void *), __deregister_frame(void *);
static char fake_code[16];
static struct __attribute__((packed, aligned(8))) {
    uint32_t cie_len, cie_id;
    uint8_t cie[16];
    uint32_t fde_len, cie_offset;
    uint64_t start, size;
    uint32_t end;
} table = {20, 0, {1, 0, 1, 0x78, 16, 0x0c, 7, 8, 0x90, 1}, 20, 28, 0, sizeof fake_code, 0};
static _Unwind_Reason_Code frame(struct _Unwind_Context *c, void *a)
{
    return _URC_NO_REASON;
}
int main(void)
{
    table.start = (uintptr_t)fake_code;
    __register_frame(&table);
    _Unwind_Backtrace(frame, 0); /* what the next C++ throw would do */
    leak_after_register();
    __deregister_frame(&table);
    say_ok();
}
