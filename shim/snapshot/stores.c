#include "shim/snapshot/stores.h"

#include "shim/stack/python_frames.h"

enum {
    SMALLEST_TABLE = 200, /* a dict's, once it has outgrown its first */
    SMALLEST_ARRAY = 64,
    DEQUE_BLOCK = 528,
    PLACES = 1 << 14,
    LOOKS_FOR_LINKS = 1 << 19,
    CALLERS = 3, /* a library's `append` serves many containers, which its callers tell apart */
    TIES = 3     /* one line may fill several containers in step */
};

struct store_sizes stores_from = {SIZE_MAX, SIZE_MAX};

struct link_watch watched_links;

static struct place {
    uint32_t largest;
    uint32_t ties; /* 0 until a second size has been seen */
} places[PLACES];

void stores_watch(void)
{
    stores_from = (struct store_sizes){SMALLEST_TABLE, SMALLEST_ARRAY};
}

void stores_stop_watching(void)
{
    stores_from = (struct store_sizes){SIZE_MAX, SIZE_MAX};
    watched_links.looks_left = 0;
}

void links_watch(size_t size)
{
    if (size)
        watched_links = (struct link_watch){size - MIN(size, MAX(size / 4, 16)), size, LOOKS_FOR_LINKS};
}

bool store_sets_record(size_t size)
{
    if (size > UINT32_MAX || this_thread.busy)
        return false;
    struct place *place = &places[python_position(CALLERS) % PLACES];
    /* A deque's blocks are all alike, so the first, second, fourth and so on are taken. */
    if (size == DEQUE_BLOCK && place->largest <= size) {
        place->largest = DEQUE_BLOCK;
        place->ties++;
        return !(place->ties & (place->ties - 1));
    }
    if (size <= place->largest)
        return size == place->largest && place->ties && place->ties <= TIES && place->ties++;
    /* Most places only ever ask for one size. */
    *place = (struct place){(uint32_t)size, place->largest != 0};
    return place->ties;
}
