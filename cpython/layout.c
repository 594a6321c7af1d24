#include "cpython/layout.h"

enum { FIRST_WITH_DEBUG_OFFSETS = 313, DEBUG_FREE_THREADED = 16, FREE_THREADED_HEAD = 16 };

static const struct cpython_layout layouts[] = {
    {.version = 306,
     .thread = {.frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 120},
     .code = {.file = 96, .name = 104, .lines = 112, .first_line = 36},
     .string = {.ascii_data = 48, .compact_data = 72}},
    {.version = 307,
     .thread = {.frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104},
     .code = {.file = 96, .name = 104, .lines = 112, .first_line = 36},
     .string = {.ascii_data = 48, .compact_data = 72}},
    {.version = 308,
     .thread = {.frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104},
     .code = {.file = 104, .name = 112, .lines = 120, .first_line = 40},
     .string = {.ascii_data = 48, .compact_data = 72}},
    {.version = 309,
     .thread = {.frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 104},
     .code = {.file = 104, .name = 112, .lines = 120, .first_line = 40},
     .string = {.ascii_data = 48, .compact_data = 72},
     .interpreter = {.threads = 8, .modules = 856}},
    {.version = 310,
     .thread = {.frame = 24},
     .frame = {.previous = 24, .code = 32, .instruction = 96},
     .code = {.file = 104, .name = 112, .lines = 120, .first_line = 40},
     .string = {.ascii_data = 48, .compact_data = 72},
     .interpreter = {.threads = 8, .modules = 856}},
    {.version = 311,
     .thread = {.frame = 56},
     .cframe = {.frame = 8, .previous = 16},
     .frame = {.previous = 48, .code = 32, .instruction = 56, .owner = 69, .is_entry = 68},
     .code = {.file = 112, .name = 120, .lines = 136, .first_line = 72, .instructions = 184},
     .string = {.ascii_data = 48, .compact_data = 72},
     .interpreter = {.threads = 16, .modules = 888}},
    {.version = 312,
     .thread = {.frame = 56},
     .cframe = {.frame = 0},
     .frame = {.previous = 8, .code = 0, .instruction = 56, .owner = 70},
     .code = {.file = 112, .name = 120, .lines = 136, .first_line = 68, .instructions = 192},
     .string = {.ascii_data = 40, .compact_data = 56},
     .interpreter = {.threads = 72, .modules = 944}},
    /* From here on the interpreter lists its own offsets in _Py_DebugOffsets, and `thread`, `frame`, `code`
     * and `interpreter` say where in that list each stands. The list changes too, so every version still
     * needs its row. */
    {.version = 313,
     .thread = {.frame = 184},
     .frame = {.previous = 232, .code = 240, .instruction = 248, .owner = 264},
     .code = {.file = 280, .name = 288, .lines = 304, .first_line = 312, .instructions = 344},
     .string = {.ascii_data = 40, .compact_data = 56},
     .interpreter = {.threads = 72, .modules = 88}},
    {.version = 314,
     .thread = {.frame = 208},
     .frame = {.previous = 256, .code = 264, .instruction = 272, .owner = 288, .copy_number = 304},
     .code = {.file = 320, .name = 328, .lines = 344, .first_line = 352, .instructions = 384, .copies = 392},
     .string = {.ascii_data = 40, .compact_data = 56, .state_shift = 6},
     .interpreter = {.threads = 72, .modules = 96}},
    {.version = 315,
     .thread = {.frame = 208},
     .frame = {.previous = 320, .code = 328, .instruction = 336, .owner = 352, .copy_number = 368},
     .code = {.file = 384, .name = 392, .lines = 408, .first_line = 416, .instructions = 448, .copies = 456},
     .string = {.ascii_data = 40, .compact_data = 56, .state_shift = 6},
     .interpreter = {.threads = 72, .modules = 96}},
};

static void look_up(const struct cpython_memory *memory, uintptr_t runtime, uint32_t *field)
{
    *field = (uint32_t)CPYTHON_READ(uint64_t, memory, runtime + *field);
}

static void adapt_to_free_threading(const struct cpython_memory *memory, uintptr_t runtime,
                                    struct cpython_layout *layout)
{
    layout->longer_head = FREE_THREADED_HEAD;
    layout->string.ascii_data += FREE_THREADED_HEAD;
    layout->string.compact_data += FREE_THREADED_HEAD;
    if (layout->code.copies) {
        look_up(memory, runtime, &layout->frame.copy_number);
        look_up(memory, runtime, &layout->code.copies);
    }
}

static bool follow_debug_offsets(const struct cpython_memory *memory, uintptr_t runtime,
                                 struct cpython_layout *layout)
{
    char cookie[8] = "";
    if (runtime)
        cpython_read(memory, runtime, cookie, sizeof cookie);
    if (memcmp(cookie, "xdebugpy", sizeof cookie) != 0)
        return false;
    uint32_t *const fields[] = {
        &layout->thread.frame,      &layout->frame.previous,      &layout->frame.code,
        &layout->frame.instruction, &layout->frame.owner,         &layout->code.file,
        &layout->code.name,         &layout->code.lines,          &layout->code.first_line,
        &layout->code.instructions, &layout->interpreter.threads, &layout->interpreter.modules};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        look_up(memory, runtime, fields[i]);
    if (CPYTHON_READ(uint64_t, memory, runtime + DEBUG_FREE_THREADED))
        adapt_to_free_threading(memory, runtime, layout);
    else
        layout->frame.copy_number = layout->code.copies = layout->string.state_shift = 0;
    return true;
}

bool cpython_layout_for(unsigned version, const struct cpython_memory *memory, uintptr_t runtime,
                        struct cpython_layout *layout)
{
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (layouts[i].version == version) {
            *layout = layouts[i];
            return version < FIRST_WITH_DEBUG_OFFSETS || follow_debug_offsets(memory, runtime, layout);
        }
    }
    return false;
}
