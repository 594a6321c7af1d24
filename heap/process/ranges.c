#include "heap/process/ranges.h"

#include <string.h>

static struct range range_of(const void *item)
{
    struct range range;
    memcpy(&range, item, sizeof range);
    return range;
}

static void *item_at(GArray *ranges, size_t index)
{
    return ranges->data + index * g_array_get_element_size(ranges);
}

guint ranges_after(GArray *ranges, uintptr_t address)
{
    size_t size = g_array_get_element_size(ranges), low = 0, count = ranges->len;
    if (!count)
        return 0;
    /* In this form the compiler needs no branch, which arbitrary words would defeat. */
    for (; count > 1; count -= count / 2)
        low += range_of(ranges->data + (low + count / 2) * size).start <= address ? count / 2 : 0;
    return (guint)low + (range_of(ranges->data + low * size).start <= address);
}

void *ranges_at(GArray *ranges, uintptr_t address)
{
    guint after = ranges_after(ranges, address);
    void *item = after ? item_at(ranges, after - 1) : NULL;
    return item && address < range_of(item).end ? item : NULL;
}

bool ranges_add(GArray *ranges, const void *item)
{
    struct range range = range_of(item);
    guint after = ranges_after(ranges, range.start);
    if (range.start >= range.end || (after && range_of(item_at(ranges, after - 1)).end > range.start) ||
        (after < ranges->len && range_of(item_at(ranges, after)).start < range.end))
        return false;
    g_array_insert_vals(ranges, after, item, 1);
    return true;
}
