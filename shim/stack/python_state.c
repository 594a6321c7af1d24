#include "shim/stack/python_state.h"

#include "cpython/frames.h"
#include "shim/base/object_pools.h"
#include "shim/stack/native.h"
#include "shim/stack/python.h"

enum { PAGE = 4096, KNOWN_PAGES = 8, DEEPEST_NEST = 6, CACHED_PLACES = 512 };

/* Those that one look has found readable. */
struct pages {
    uintptr_t known[KNOWN_PAGES];
};

static bool read_warily(void *context, uintptr_t address, void *into, size_t size)
{
    struct pages *pages = context;
    if (address < PAGE || address + size < address)
        return false;
    for (uintptr_t page = address / PAGE; page <= (address + size - 1) / PAGE; page++) {
        if (pages->known[page % KNOWN_PAGES] != page && !object_pools_contain(page * PAGE) &&
            !is_readable(page * PAGE))
            return false;
        pages->known[page % KNOWN_PAGES] = page;
    }
    memcpy(into, (const void *)address, size);
    return true;
}

static const struct cpython here = {.build = &python.build};

enum python_freeing python_freeing(void)
{
    /* One statement may empty thousands of sites, and each answer takes a reading of all the bytecode. */
    static uint64_t last_place;
    static bool drops;
    struct pages pages = {0};
    const struct cpython wary = {{read_warily, &pages}, &python.build};
    uintptr_t frame = cpython_innermost_frame(&wary, python_thread_state()).frame;
    if (!frame)
        return PYTHON_NOT_RUNNING;
    uintptr_t code = cpython_frame_code(&wary, frame);
    if (cpython_is_entry_mark(&wary, frame) || !cpython_is_code(&wary, code))
        return PYTHON_RETURNS;
    long offset = cpython_frame_offset(&wary, frame, code);
    uint64_t place = mleak_mix(mleak_mix(code, CPYTHON_POINTER(&wary, code, code.lines)), (uint64_t)offset);
    if (place != last_place)
        drops = cpython_drops_at(&wary, code, offset);
    last_place = place;
    return drops ? PYTHON_DROPS : PYTHON_RETURNS;
}

const struct cpython_loop *python_loops(const struct python_frame *frame, size_t *count)
{
    static struct place {
        uint64_t key;
        size_t count;
        struct cpython_loop loops[DEEPEST_NEST];
    } places[CACHED_PLACES];
    uint64_t key = mleak_mix(frame->code_key, (uint64_t)frame->offset);
    struct place *place = &places[key % CACHED_PLACES];
    if (place->key != key)
        place->count = cpython_loops_at(&here, frame->code, frame->offset, place->loops, DEEPEST_NEST);
    place->key = key;
    *count = place->count;
    return place->loops;
}

bool python_read_counter(const struct python_frame *frame, const struct cpython_loop *loop,
                         struct cpython_count *count)
{
    struct pages pages = {0};
    const struct cpython wary = {{read_warily, &pages}, &python.build};
    return cpython_read_counter(&here, &wary, frame->address, loop, count);
}
