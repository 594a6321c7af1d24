#include "cpython/object_layout.h"

#include "cpython/types.h"

#define FUNCTION_FROM_310 .code = 48, .globals = 16, .defaults = 56, .keyword_defaults = 64, .closure = 72
#define CODE_BEFORE_311 .argument_count = 16, .stack_size = 32, .names = {72, 88, 80}
#define CODE_FROM_312 .argument_count = 52, .stack_size = 64, .names = {96}
#define FRAME_FROM_312 .globals = 24, .locals = 40, .top = 64, .function = 16, .object = 48

/* One row for each version, in order. */
static const struct cpython_object_layout layouts[] = {
    /* 3.9 */
    {.thread_dict = 152,
     .tuple_items = 24,
     .heap_type = {.qualified_name = 856, .shared_keys = 864},
     .function = {.code = 16, .globals = 24, .defaults = 32, .keyword_defaults = 40, .closure = 48},
     .code = {CODE_BEFORE_311},
     .frame = {.globals = 48, .locals = 56, .top = 72, .slots = 360, .generator = 96, .is_executing = 116},
     .generator = {.name = 48, .frame = 16}},
    /* 3.10 */
    {.thread_dict = 152,
     .tuple_items = 24,
     .heap_type = {.qualified_name = 864, .shared_keys = 872},
     .function = {FUNCTION_FROM_310},
     .code = {CODE_BEFORE_311},
     .frame = {.globals = 48, .locals = 56, .top = 80, .slots = 352, .generator = 88},
     .generator = {.name = 40, .frame = 16}},
    /* 3.11 */
    {.thread_dict = 128,
     .tuple_items = 24,
     .heap_type = {.qualified_name = 864, .shared_keys = 872},
     .function = {FUNCTION_FROM_310},
     .code = {.argument_count = 56, .stack_size = 68, .names = {96}},
     .frame = {.globals = 8, .locals = 24, .top = 64, .slots = 72, .function = 0, .object = 40},
     .frame_object = {.frame = 24},
     .generator = {.name = 32, .frame = 80, .state = 75}},
    /* 3.12 */
    {.thread_dict = 112,
     .tuple_items = 24,
     .heap_type = {.qualified_name = 872, .shared_keys = 880},
     .function = {FUNCTION_FROM_310},
     .code = {CODE_FROM_312},
     .frame = {FRAME_FROM_312, .slots = 72},
     .frame_object = {.frame = 24},
     .generator = {.name = 24, .frame = 72, .state = 67}},
    /* 3.13 */
    {.thread_dict = 128,
     .tuple_items = 24,
     .heap_type = {.qualified_name = 872, .shared_keys = 880},
     .function = {FUNCTION_FROM_310},
     .code = {CODE_FROM_312},
     .frame = {FRAME_FROM_312, .slots = 72},
     .frame_object = {.frame = 24},
     .generator = {.name = 24, .frame = 72, .state = 67}},
    /* 3.14 */
    {.thread_dict = 128,
     .tuple_items = 32,
     .heap_type = {.qualified_name = 872, .shared_keys = 880},
     .function = {FUNCTION_FROM_310},
     .code = {CODE_FROM_312},
     .frame = {FRAME_FROM_312, .slots = 80},
     .frame_object = {.frame = 24},
     .generator = {.name = 24, .frame = 72, .state = 67}},
    /* 3.15 */
    {.thread_dict = 152,
     .tuple_items = 32,
     .heap_type = {.qualified_name = 880, .shared_keys = 888},
     .function = {FUNCTION_FROM_310},
     .code = {CODE_FROM_312},
     .frame = {FRAME_FROM_312, .slots = 80},
     .frame_object = {.frame = 24},
     .generator = {.name = 24, .frame = 72, .state = 67, .executing = 4}},
};

const struct cpython_object_layout *cpython_object_layout(const struct cpython *python)
{
    static const struct cpython_object_layout none;
    size_t row = cpython_version(python) - (unsigned)CPYTHON_FIRST_WITH_KEEPERS;
    return row < sizeof layouts / sizeof *layouts ? &layouts[row] : &none;
}
