#include "shim/tables/ranges.h"

#include "common/system.h"
#include "shim/base/maps.h"
#include "shim/base/thread.h"
#include "shim/sites/counters.h"
#include "shim/tables/residence.h"
#include "shim/writer/writer.h"

#include <assert.h>
#include <sys/mman.h>
#include <unistd.h>

enum { MEASURED_FROM = 4 << 20 };
#define LARGEST_MEASURED ((size_t)64 << 30)

enum charge {
    WHOLE,    /* small enough to count as used */
    MEASURED, /* pools reserve far more than they use, so only resident pages count */
    NOTHING   /* a read-only file's pages are the kernel's to drop */
};

struct range {
    uintptr_t start, end;
    uint64_t bytes;
    uint64_t listed; /* while measure_by_list adds it up */
    struct mleak_site *site;
    enum charge charge;
    bool accessible, private;
};

static struct range *range_at(const struct range_table *table, size_t index)
{
    return (struct range *)table->all.items + index;
}

struct charged_range ranges_get(const struct range_table *table, size_t index)
{
    const struct range *range = range_at(table, index);
    return (struct charged_range){range->start, range->end, range->site};
}

static uintptr_t end_of(uintptr_t start, size_t length)
{
    uintptr_t page = (uintptr_t)getpagesize();
    return (start + length + page - 1) & -page;
}

/* The position of the first range that starts below `address`. */
static size_t first_below(const struct range_table *table, uintptr_t address)
{
    size_t low = 0, high = table->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (range_at(table, middle)->start < address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

static struct amount amount_of(const struct range *range)
{
    return (struct amount){.bytes = (int64_t)range->bytes,
                           .count = range->end > range->start && (range->accessible || range->bytes),
                           .reserved = (int64_t)(range->end - range->start - range->bytes)};
}

static void account(struct range_table *table, const struct range *before, const struct range *after)
{
    site_exchange(before->site, amount_of(before), amount_of(after));
    if (before->private)
        table->private_bytes += after->bytes - before->bytes;
}

/* The same range over other addresses. What is resident is shared out in proportion until it is measured. */
static struct range with_bounds(struct range range, uintptr_t start, uintptr_t end)
{
    double kept = (double)(end - start) / (double)(range.end - range.start);
    range.bytes = range.charge == WHOLE ? end - start : (uint64_t)((double)range.bytes * MIN(kept, 1));
    range.start = start;
    range.end = end;
    return range;
}

static bool insert(struct range_table *table, struct range range)
{
    if (!vector_reserve(&table->all, (table->count + 1) * sizeof range)) {
        capture_note_loss(MLEAK_LOSS_NO_MEMORY);
        return false;
    }
    size_t index = first_below(table, range.start);
    assert(!index || range_at(table, index - 1)->start >= range.end);
    assert(index == table->count || range_at(table, index)->end <= range.start);
    memmove(range_at(table, index + 1), range_at(table, index), (table->count++ - index) * sizeof range);
    *range_at(table, index) = range;
    return true;
}

static void erase(struct range_table *table, size_t index)
{
    memmove(range_at(table, index), range_at(table, index + 1),
            (--table->count - index) * sizeof(struct range));
}

static void add(struct range_table *table, struct range range)
{
    struct range nothing = with_bounds(range, 0, 0);
    if (insert(table, range))
        account(table, &nothing, &range);
}

void ranges_remove(struct range_table *table, uintptr_t start, size_t length)
{
    uintptr_t end = end_of(start, length);
    for (size_t index;
         (index = first_below(table, end)) < table->count && range_at(table, index)->end > start;) {
        struct range old = *range_at(table, index);
        struct range front = with_bounds(old, old.start, MAX(start, old.start));
        struct range back = with_bounds(old, MIN(end, old.end), old.end);
        struct range kept = front.end > front.start ? front : back;
        *range_at(table, index) = kept;
        if (kept.end == kept.start)
            erase(table, index);
        else if (kept.start == front.start && back.end > back.start)
            add(table, back);
        account(table, &old, &kept);
    }
}

/* 2, 3, ... 16, 18, 20, ... 32, 36, ...: few, and never more than an eighth apart. */
static bool is_milestone(int64_t count)
{
    return count > 1 && count >> __builtin_ctzll((uint64_t)count) < 16;
}

bool ranges_add(struct range_table *table, struct mleak_site *site, uintptr_t start, size_t length,
                int protection, int flags)
{
    bool anonymous = flags & MAP_ANONYMOUS;
    struct range range = {.start = start,
                          .end = end_of(start, length),
                          .site = site,
                          .accessible = protection != PROT_NONE,
                          .private = anonymous && !(flags & MAP_SHARED)};
    if (!anonymous && !(protection & PROT_WRITE))
        range.charge = NOTHING;
    else if (length >= MEASURED_FROM || !range.accessible || flags & MAP_NORESERVE)
        range.charge = MEASURED;
    ranges_remove(table, start, length);
    bool at_peak = site_is_at_peak(site);
    add(table, with_bounds(range, range.start, range.end));
    /* Until they are measured these weigh nothing, so a pile of them must not wait for the gauges' budget. */
    return range.charge == MEASURED && range.accessible && at_peak && is_milestone(site->count);
}

void ranges_move(struct range_table *table, uintptr_t old_start, size_t old_length, uintptr_t start,
                 size_t length)
{
    size_t index = first_below(table, old_start + 1);
    if (index == table->count || range_at(table, index)->end <= old_start) {
        ranges_remove(table, start, length);
        return;
    }
    struct range old = *range_at(table, index), moved = old;
    if (length > old_length)
        old.site->flags |= MLEAK_SITE_ENLARGED;
    if (old.charge == WHOLE && length >= MEASURED_FROM)
        moved.charge = MEASURED;
    moved = with_bounds(moved, start, end_of(start, length));
    /* Charged first, so that history sees no dip. */
    struct range nothing = with_bounds(moved, 0, 0);
    account(table, &nothing, &moved);
    if (old_length)
        ranges_remove(table, old_start, old_length);
    ranges_remove(table, start, length);
    insert(table, moved);
}

struct mleak_site *ranges_site_at(const struct range_table *table, uintptr_t address)
{
    size_t index = first_below(table, address + 1);
    return index < table->count && range_at(table, index)->end > address ? range_at(table, index)->site
                                                                         : NULL;
}

void ranges_remove_around(struct range_table *table, uintptr_t address)
{
    if (ranges_site_at(table, address)) {
        const struct range *range = range_at(table, first_below(table, address + 1));
        ranges_remove(table, range->start, range->end - range->start);
    }
}

void ranges_transfer(struct range_table *table, uintptr_t address, struct mleak_site *site)
{
    struct range *range = range_at(table, first_below(table, address + 1));
    site_transfer(range->site, site, amount_of(range));
    range->site = site;
}

static void set_resident(struct range_table *table, struct range *range, uint64_t bytes)
{
    struct range before = *range;
    range->bytes = bytes;
    if (bytes != before.bytes) {
        range->site->flags |= MLEAK_SITE_FILLED;
        account(table, &before, range);
    }
}

/* The kernel joins like neighbours into one mapping, so each range gets a share of it. */
static bool share_out(const struct mapping *mapping, void *context)
{
    const struct range_table *table = context;
    double density = 1024.0 * (double)mapping->present_kib / (double)(mapping->end - mapping->start);
    for (size_t i = first_below(table, mapping->end);
         i < table->count && range_at(table, i)->end > mapping->start; i++) {
        struct range *range = range_at(table, i);
        uintptr_t overlap = MIN(range->end, mapping->end) - MAX(range->start, mapping->start);
        range->listed += (uint64_t)((double)overlap * MIN(density, 1));
    }
    return true;
}

static void measure_by_list(struct range_table *table)
{
    bool wanted = false;
    for (size_t i = 0; i < table->count; i++) {
        range_at(table, i)->listed = 0;
        wanted |= range_at(table, i)->charge == MEASURED;
    }
    if (!wanted || !maps_visit(true, share_out, table))
        return;
    for (size_t i = 0; i < table->count; i++)
        if (range_at(table, i)->charge == MEASURED)
            set_resident(table, range_at(table, i), range_at(table, i)->listed);
}

void ranges_measure(struct range_table *table, uint64_t deadline)
{
    if (table->count && !mincore_is_true()) {
        measure_by_list(table);
        return;
    }
    for (size_t left = table->count; left--;) {
        struct range *range = range_at(table, table->next_to_measure++ % table->count);
        uint64_t bytes;
        if (range->charge != MEASURED || range->end - range->start > LARGEST_MEASURED)
            continue;
        if (count_resident(range->start, range->end, &bytes))
            set_resident(table, range, bytes);
        if (time_ns(CLOCK_MONOTONIC) > deadline)
            return;
    }
}

void ranges_measure_one(struct range_table *table, uintptr_t start, size_t length)
{
    if (!ranges_site_at(table, start) || !mincore_is_true())
        return;
    struct range *range = range_at(table, first_below(table, start + 1));
    uint64_t bytes;
    if (range->charge == MEASURED && range->end - range->start <= MIN(2 * length, LARGEST_MEASURED) &&
        count_resident(range->start, range->end, &bytes))
        set_resident(table, range, bytes);
}

bool ranges_are_sound(const struct range_table *table)
{
    uint64_t private_bytes = 0;
    for (size_t i = 0; i < table->count; i++) {
        const struct range *range = range_at(table, i);
        if (range->start >= range->end || range->bytes > range->end - range->start ||
            (i && range->end > range_at(table, i - 1)->start))
            return false;
        private_bytes += range->private ? range->bytes : 0;
    }
    return private_bytes == table->private_bytes;
}
