#include "cpython/items.h"

enum { WIDEST_GAP_IN_WORDS = 32 };
static const size_t most_items = (size_t)1 << 36;

void cpython_open_items(struct cpython_items *items, const struct cpython *python, uintptr_t address,
                        size_t count, size_t width, size_t stride)
{
    items->memory = &python->memory;
    items->address = address;
    items->count = address && count <= most_items ? count : 0;
    items->width = width;
    items->batch = stride * width > WIDEST_GAP_IN_WORDS ? 1 : CPYTHON_BATCH_WORDS / width;
    items->first = items->loaded = 0;
}

void cpython_open_tuple(struct cpython_items *items, const struct cpython *python, uintptr_t tuple)
{
    size_t count = cpython_is(python, tuple, CPYTHON_FLAG_TUPLE) ? cpython_size_of(python, tuple) : 0;
    uintptr_t first = cpython_body(python, tuple) + cpython_object_layout(python)->tuple_items;
    cpython_open_items(items, python, first, count, 1, 1);
}

bool cpython_load_items(struct cpython_items *items, size_t first)
{
    if (first >= items->count)
        return false;
    size_t count = items->count - first < items->batch ? items->count - first : items->batch;
    size_t size = items->width * CPYTHON_WORD;
    bool is_read = cpython_try_read(items->memory, items->address + first * size, items->words, count * size);
    items->first = first;
    items->loaded = is_read ? count : 0;
    items->count = is_read ? items->count : first;
    return is_read;
}
