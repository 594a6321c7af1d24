#include "shim/tables/ranges.h"

#include "common/system.h"
#include "shim/base/maps.h"
#include "shim/base/pages.h"
#include "shim/base/side_stack.h"
#include "shim/base/stopwatch.h"
#include "shim/base/thread.h"
#include "shim/capture/writer.h"
#include "shim/clock/work_clock.h"
#include "shim/sites/sites.h"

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

/* Highest address first: the kernel maps downwards, so most changes are at the end. */
static struct ranges {
    struct vector all;
    size_t count, next_to_measure;
    uint64_t private_bytes;
} ranges;

void ranges_forget(void)
{
    ranges = (struct ranges){0};
}

uint64_t ranges_private_bytes(void)
{
    return ranges.private_bytes;
}

static struct range *range_at(size_t index)
{
    return (struct range *)ranges.all.items + index;
}

static uintptr_t end_of(uintptr_t start, size_t length)
{
    uintptr_t page = (uintptr_t)getpagesize();
    return (start + length + page - 1) & -page;
}

/* The position of the first range that starts below `address`. */
static size_t first_below(uintptr_t address)
{
    size_t low = 0, high = ranges.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (range_at(middle)->start < address)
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

static void account(const struct range *before, const struct range *after)
{
    site_exchange(before->site, amount_of(before), amount_of(after));
    if (before->private)
        ranges.private_bytes += after->bytes - before->bytes;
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

static bool insert(struct range range)
{
    if (!vector_reserve(&ranges.all, (ranges.count + 1) * sizeof range)) {
        capture_note_loss(MLEAK_LOSS_NO_MEMORY);
        return false;
    }
    size_t index = first_below(range.start);
    memmove(range_at(index + 1), range_at(index), (ranges.count++ - index) * sizeof range);
    *range_at(index) = range;
    return true;
}

static void erase(size_t index)
{
    memmove(range_at(index), range_at(index + 1), (--ranges.count - index) * sizeof(struct range));
}

static void add(struct range range)
{
    struct range nothing = with_bounds(range, 0, 0);
    if (insert(range))
        account(&nothing, &range);
}

void ranges_remove(uintptr_t start, size_t length)
{
    uintptr_t end = end_of(start, length);
    for (size_t index; (index = first_below(end)) < ranges.count && range_at(index)->end > start;) {
        struct range old = *range_at(index);
        struct range front = with_bounds(old, old.start, MAX(start, old.start));
        struct range back = with_bounds(old, MIN(end, old.end), old.end);
        struct range kept = front.end > front.start ? front : back;
        *range_at(index) = kept;
        if (kept.end == kept.start)
            erase(index);
        else if (kept.start == front.start && back.end > back.start)
            add(back);
        account(&old, &kept);
    }
}

/* 2, 3, ... 16, 18, 20, ... 32, 36, ...: few, and never more than an eighth apart. */
static bool is_milestone(int64_t count)
{
    return count > 1 && count >> __builtin_ctzll((uint64_t)count) < 16;
}

static void measure_now(void *unused)
{
    (void)unused;
    struct stopwatch start = stopwatch_start();
    ranges_measure(start.wall + MEASURING_NS);
    progress_discount(stopwatch_ns(start));
}

void ranges_add(struct mleak_site *site, uintptr_t start, size_t length, int protection, int flags)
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
    ranges_remove(start, length);
    bool at_peak = site_is_at_peak(site);
    add(with_bounds(range, range.start, range.end));
    /* Until they are measured these weigh nothing, so a pile of them must not wait for the gauges' budget. */
    if (range.charge == MEASURED && range.accessible && at_peak && is_milestone(site->count))
        run_on_side_stack(measure_now, NULL);
}

void ranges_move(uintptr_t old_start, size_t old_length, uintptr_t start, size_t length)
{
    size_t index = first_below(old_start + 1);
    if (index == ranges.count || range_at(index)->end <= old_start) {
        ranges_remove(start, length);
        return;
    }
    struct range old = *range_at(index), moved = old;
    if (length > old_length)
        old.site->flags |= MLEAK_SITE_ENLARGED;
    if (old.charge == WHOLE && length >= MEASURED_FROM)
        moved.charge = MEASURED;
    moved = with_bounds(moved, start, end_of(start, length));
    /* Charged first, so that history sees no dip. */
    struct range nothing = with_bounds(moved, 0, 0);
    account(&nothing, &moved);
    if (old_length)
        ranges_remove(old_start, old_length);
    ranges_remove(start, length);
    insert(moved);
}

struct mleak_site *ranges_site_at(uintptr_t address)
{
    size_t index = first_below(address + 1);
    return index < ranges.count && range_at(index)->end > address ? range_at(index)->site : NULL;
}

void ranges_remove_around(uintptr_t address)
{
    if (ranges_site_at(address)) {
        const struct range *range = range_at(first_below(address + 1));
        ranges_remove(range->start, range->end - range->start);
    }
}

void ranges_transfer(uintptr_t address, struct mleak_site *site)
{
    struct range *range = range_at(first_below(address + 1));
    site_transfer(range->site, site, amount_of(range));
    range->site = site;
}

static bool count_resident(const struct range *range, uint64_t *bytes)
{
    unsigned char resident[16384];
    size_t page = (size_t)getpagesize(), pages = 0;
    for (uintptr_t at = range->start; at < range->end; at += sizeof resident * page) {
        size_t count = MIN(sizeof resident, (range->end - at) / page);
        if (mincore((void *)at, count * page, resident) != 0)
            return false;
        for (size_t i = 0; i < count; i++)
            pages += resident[i] & 1;
    }
    *bytes = pages * page;
    return true;
}

static void set_resident(struct range *range, uint64_t bytes)
{
    struct range before = *range;
    range->bytes = bytes;
    if (bytes != before.bytes) {
        range->site->flags |= MLEAK_SITE_FILLED;
        account(&before, range);
    }
}

/* gVisor's calls every mapped page resident. */
static bool mincore_is_true(void)
{
    static enum { UNASKED, TRUE, FALSE } answer;
    void *page = answer ? NULL : raw_map(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (page) {
        unsigned char resident;
        answer = mincore(page, 1, &resident) == 0 && !(resident & 1) ? TRUE : FALSE;
        raw_unmap(page, 1);
    }
    return answer != FALSE;
}

/* The kernel joins like neighbours into one mapping, so each range gets a share of it. */
static bool share_out(const struct mapping *mapping, void *unused)
{
    (void)unused;
    double density = 1024.0 * (double)mapping->present_kib / (double)(mapping->end - mapping->start);
    for (size_t i = first_below(mapping->end); i < ranges.count && range_at(i)->end > mapping->start; i++) {
        struct range *range = range_at(i);
        uintptr_t overlap = MIN(range->end, mapping->end) - MAX(range->start, mapping->start);
        range->listed += (uint64_t)((double)overlap * MIN(density, 1));
    }
    return true;
}

static void measure_by_list(void)
{
    bool wanted = false;
    for (size_t i = 0; i < ranges.count; i++) {
        range_at(i)->listed = 0;
        wanted |= range_at(i)->charge == MEASURED;
    }
    if (!wanted || !maps_visit(true, share_out, NULL))
        return;
    for (size_t i = 0; i < ranges.count; i++)
        if (range_at(i)->charge == MEASURED)
            set_resident(range_at(i), range_at(i)->listed);
}

void ranges_measure(uint64_t deadline)
{
    if (ranges.count && !mincore_is_true()) {
        measure_by_list();
        return;
    }
    for (size_t left = ranges.count; left--;) {
        struct range *range = range_at(ranges.next_to_measure++ % ranges.count);
        uint64_t bytes;
        if (range->charge != MEASURED || range->end - range->start > LARGEST_MEASURED)
            continue;
        if (count_resident(range, &bytes))
            set_resident(range, bytes);
        if (time_ns(CLOCK_MONOTONIC) > deadline)
            return;
    }
}
