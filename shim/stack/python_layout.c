#include "shim/stack/python_layout.h"

#include <stddef.h>
#include <string.h>

enum { FIRST_SELF_DESCRIBING = 313, DEBUG_FREE_THREADED = 16, FREE_THREADED_HEAD = 16 };

/* From 3.13, the figures from thread_frame to code_instructions, and those of the copies, are positions in
 * _Py_DebugOffsets. */
/* clang-format off */
static const struct python_layout layouts[] = {
    /*   thread  frame                code                     cframe strings   free-threaded */
    {306,  24,   24,  32, 120,   0,   96, 104, 112,  36,   0,  0,     48, 72,    0,   0, 0, 0},
    {307,  24,   24,  32, 104,   0,   96, 104, 112,  36,   0,  0,     48, 72,    0,   0, 0, 0},
    {308,  24,   24,  32, 104,   0,  104, 112, 120,  40,   0,  0,     48, 72,    0,   0, 0, 0},
    {309,  24,   24,  32, 104,   0,  104, 112, 120,  40,   0,  0,     48, 72,    0,   0, 0, 0},
    {310,  24,   24,  32,  96,   0,  104, 112, 120,  40,   0,  0,     48, 72,    0,   0, 0, 0},
    {311,  56,   48,  32,  56,  69,  112, 120, 136,  72, 184,  8,     48, 72,    0,   0, 0, 0},
    {312,  56,    8,   0,  56,  70,  112, 120, 136,  68, 192,  0,     40, 56,    0,   0, 0, 0},
    {313, 184,  232, 240, 248, 264,  280, 288, 304, 312, 344,  0,     40, 56,    0,   0, 0, 0},
    {314, 208,  256, 264, 272, 288,  320, 328, 344, 352, 384,  0,     40, 56,  304, 392, 6, 0},
    {315, 208,  320, 328, 336, 352,  384, 392, 408, 416, 448,  0,     40, 56,  368, 456, 6, 0},
};
/* clang-format on */

static uint32_t debug_value(const void *runtime, uint32_t position)
{
    return (uint32_t)((const uint64_t *)runtime)[position / sizeof(uint64_t)];
}

static void adapt_to_free_threading(const void *runtime, struct python_layout *layout)
{
    layout->longer_head = FREE_THREADED_HEAD;
    layout->ascii_data += FREE_THREADED_HEAD;
    layout->compact_data += FREE_THREADED_HEAD;
    if (layout->code_copies) {
        layout->frame_copy_number = debug_value(runtime, layout->frame_copy_number);
        layout->code_copies = debug_value(runtime, layout->code_copies);
    }
}

static bool follow_debug_offsets(const void *runtime, struct python_layout *layout)
{
    if (!runtime || memcmp(runtime, "xdebugpy", 8) != 0)
        return false;
    uint32_t *const fields[] = {&layout->thread_frame,      &layout->frame_previous, &layout->frame_code,
                                &layout->frame_instruction, &layout->frame_owner,    &layout->code_file,
                                &layout->code_name,         &layout->code_lines,     &layout->code_first_line,
                                &layout->code_instructions};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = debug_value(runtime, *fields[i]);
    if (debug_value(runtime, DEBUG_FREE_THREADED))
        adapt_to_free_threading(runtime, layout);
    else
        layout->frame_copy_number = layout->code_copies = layout->string_state_shift = 0;
    return true;
}

bool python_layout_for(unsigned version, const void *runtime, struct python_layout *layout)
{
    for (size_t i = 0; i < sizeof layouts / sizeof *layouts; i++) {
        if (layouts[i].version == version) {
            *layout = layouts[i];
            return version < FIRST_SELF_DESCRIBING || follow_debug_offsets(runtime, layout);
        }
    }
    return false;
}
