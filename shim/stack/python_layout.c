#include "shim/stack/python_layout.h"

#include <stddef.h>
#include <string.h>

enum { FIRST_SELF_DESCRIBING = 313, DEBUG_FREE_THREADED = 16 };

/* From 3.13, the figures from thread_frame to code_instructions are positions in _Py_DebugOffsets. */
/* clang-format off */
static const struct python_layout layouts[] = {
    /*   thread  frame                code                     cframe strings */
    {306,  24,   24,  32, 120,   0,   96, 104, 112,  36,   0,  0,     48, 72},
    {307,  24,   24,  32, 104,   0,   96, 104, 112,  36,   0,  0,     48, 72},
    {308,  24,   24,  32, 104,   0,  104, 112, 120,  40,   0,  0,     48, 72},
    {309,  24,   24,  32, 104,   0,  104, 112, 120,  40,   0,  0,     48, 72},
    {310,  24,   24,  32,  96,   0,  104, 112, 120,  40,   0,  0,     48, 72},
    {311,  56,   48,  32,  56,  69,  112, 120, 136,  72, 184,  8,     48, 72},
    {312,  56,    8,   0,  56,  70,  112, 120, 136,  68, 192,  0,     40, 56},
    {313, 184,  232, 240, 248, 264,  280, 288, 304, 312, 344,  0,     40, 56},
    {314, 208,  256, 264, 272, 288,  320, 328, 344, 352, 384,  0,     40, 56},
};
/* clang-format on */

static uint32_t debug_value(const void *runtime, uint32_t position)
{
    return (uint32_t)((const uint64_t *)runtime)[position / sizeof(uint64_t)];
}

static bool follow_debug_offsets(const void *runtime, struct python_layout *layout)
{
    if (!runtime || memcmp(runtime, "xdebugpy", 8) != 0 || debug_value(runtime, DEBUG_FREE_THREADED))
        return false;
    uint32_t *const fields[] = {&layout->thread_frame,      &layout->frame_previous, &layout->frame_code,
                                &layout->frame_instruction, &layout->frame_owner,    &layout->code_file,
                                &layout->code_name,         &layout->code_lines,     &layout->code_first_line,
                                &layout->code_instructions};
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++)
        *fields[i] = debug_value(runtime, *fields[i]);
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
