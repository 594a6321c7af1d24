#include "shim/search/candidates.h"

#include "shim/base/thread.h"
#include "shim/search/deadline.h"
#include "shim/stack/python.h"
#include "shim/writer/writer.h"

struct candidate {
    uintptr_t hidden_start; /* inverted, as in the live table */
    uint64_t size;
    uint32_t weight;
    mleak_ref site;
    uint32_t next_to_scan;
    bool reached, is_object;
};

static struct candidate *candidate_at(const struct candidates *candidates, size_t index)
{
    return (struct candidate *)candidates->all.items + index;
}

static void sift_down(struct candidate *all, size_t parent, size_t count)
{
    struct candidate moving = all[parent];
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && all[child + 1].hidden_start < all[child].hidden_start;
        if (all[child].hidden_start >= moving.hidden_start)
            break;
        all[parent] = all[child];
    }
    all[parent] = moving;
}

/* Heapsort, because qsort calls malloc. */
static void sort_by_address(struct candidate *all, size_t count)
{
    for (size_t parent = count / 2; parent-- && deadline_allows_more();)
        sift_down(all, parent, count);
    while (count-- > 1 && deadline_allows_more()) {
        struct candidate highest = all[0];
        all[0] = all[count];
        all[count] = highest;
        sift_down(all, 0, count);
    }
}

/* A block that several sites enlarged has an entry for each. It goes to the one with the largest share. */
static void join_shares(struct candidates *candidates)
{
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        struct candidate next = *candidate_at(candidates, i),
                         *last = kept ? candidate_at(candidates, kept - 1) : NULL;
        if (last && last->hidden_start == next.hidden_start) {
            last->site = next.size > last->size ? next.site : last->site;
            last->size += next.size;
        } else {
            *candidate_at(candidates, kept++) = next;
        }
    }
    candidates->count = kept;
}

/* Entries overlap when a block was freed behind our back and its memory was used again. Nothing tells which
 * is the stale one, so neither may be accused. */
static void drop_overlapping(struct candidates *candidates)
{
    size_t kept = 0;
    uintptr_t highest_end = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        struct span block = candidate_span(candidates, i);
        struct candidate *candidate = candidate_at(candidates, i);
        if (block.start < highest_end ||
            (i + 1 < candidates->count && candidate_span(candidates, i + 1).start < block.end))
            candidates->unreached_bytes -= candidate->size * candidate->weight;
        else
            *candidate_at(candidates, kept++) = *candidate;
        highest_end = MAX(highest_end, block.end);
    }
    candidates->count = kept;
}

bool candidates_gather(struct candidates *candidates, const struct live_table *live, bool with_startup,
                       uint64_t enough)
{
    uint16_t excluded = MLEAK_SITE_LOADER | (with_startup ? 0 : MLEAK_SITE_STARTUP);
    /* A free-threaded collector keeps no list of its objects, so garbage that awaits it would look lost. */
    uint8_t spared = python.build.layout.longer_head ? ENTRY_OBJECT : 0;
    size_t count;
    const struct entry *entries = live_entries(live, &count);
    *candidates = (struct candidates){0};
    for (const struct entry *entry = entries; entry < entries + count; entry++) {
        if (!entry->weight || entry->resource != MLEAK_HEAP || !entry->size || entry->flags & spared ||
            RECORD(site, entry->site)->flags & excluded)
            continue;
        if (!vector_reserve(&candidates->all, (candidates->count + 1) * sizeof(struct candidate)))
            return false;
        *candidate_at(candidates, candidates->count++) =
            (struct candidate){.hidden_start = entry->hidden_handle,
                               .size = entry->size,
                               .weight = entry->weight,
                               .site = entry->site,
                               .is_object = entry->flags & ENTRY_OBJECT};
        candidates->unreached_bytes += entry->size * entry->weight;
    }
    if (candidates->unreached_bytes >= enough) {
        sort_by_address(candidates->all.items, candidates->count);
        join_shares(candidates);
        drop_overlapping(candidates);
    }
    return true;
}

void candidates_free(struct candidates *candidates)
{
    vector_free(&candidates->all);
}

struct span candidate_span(const struct candidates *candidates, size_t index)
{
    const struct candidate *candidate = candidate_at(candidates, index);
    return (struct span){~candidate->hidden_start, ~candidate->hidden_start + candidate->size};
}

size_t candidates_first_ending_after(const struct candidates *candidates, uintptr_t address)
{
    size_t low = 0, high = candidates->count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (candidate_span(candidates, middle).end > address)
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

uintptr_t candidates_next_malloc_block(const struct candidates *candidates, uintptr_t address)
{
    for (size_t i = candidates_first_ending_after(candidates, address); i < candidates->count; i++)
        if (!candidate_at(candidates, i)->is_object && candidate_span(candidates, i).start > address)
            return candidate_span(candidates, i).start;
    return UINTPTR_MAX;
}

static void reach(struct candidates *candidates, uintptr_t word, bool from_allocator)
{
    size_t index = candidates_first_ending_after(candidates, word);
    struct span block = candidate_span(candidates, index);
    struct candidate *candidate = candidate_at(candidates, index);
    if (word < block.start || candidate->reached)
        return;
    /* glibc points at a free chunk's header, whose first word is the last of the block before it. */
    if (from_allocator && word > block.start && word % 16 == 0 && block.end - word <= sizeof word)
        return;
    uint32_t *chain = candidate->size < LARGE_BLOCK ? &candidates->small_to_scan : &candidates->large_to_scan;
    candidate->reached = true;
    candidate->next_to_scan = *chain;
    *chain = (uint32_t)index + 1;
    candidates->unreached_bytes -= candidate->size * candidate->weight;
}

void candidates_reach(struct candidates *candidates, const uintptr_t *words, size_t count,
                      bool from_allocator)
{
    uintptr_t lowest = candidate_span(candidates, 0).start;
    uintptr_t extent = candidate_span(candidates, candidates->count - 1).end - lowest;
    for (size_t i = 0; i < count; i++)
        if (words[i] - lowest < extent)
            reach(candidates, words[i], from_allocator);
}

bool candidates_next_to_scan(struct candidates *candidates, bool with_postponed, struct span *block)
{
    uint32_t *chain = candidates->small_to_scan                      ? &candidates->small_to_scan
                      : candidates->large_to_scan || !with_postponed ? &candidates->large_to_scan
                                                                     : &candidates->postponed;
    if (!*chain)
        return false;
    *block = candidate_span(candidates, *chain - 1);
    *chain = candidate_at(candidates, *chain - 1)->next_to_scan;
    return true;
}

void candidates_postpone(struct candidates *candidates, struct span block)
{
    size_t index = candidates_first_ending_after(candidates, block.start);
    candidate_at(candidates, index)->next_to_scan = candidates->postponed;
    candidates->postponed = (uint32_t)index + 1;
}

bool candidates_surround(const struct candidates *candidates, uintptr_t word)
{
    return word >= candidate_span(candidates, 0).start &&
           word < candidate_span(candidates, candidates->count - 1).end;
}

void candidates_charge_unreached(const struct candidates *candidates)
{
    for (size_t i = 0; i < candidates->count; i++) {
        const struct candidate *candidate = candidate_at(candidates, i);
        if (candidate->reached)
            continue;
        struct mleak_site *site = RECORD(site, candidate->site);
        site->lost_bytes += (int64_t)(candidate->size * candidate->weight);
        site->lost_count += candidate->weight;
        site->lost_samples++;
    }
}
