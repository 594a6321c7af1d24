#include "shim/tracker/blocks.h"

#include "shim/stack/native.h"
#include "shim/stack/python.h"
#include "shim/tracker/attribution.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"
#include "shim/writer/writer.h"

#include <errno.h>

static void record(void *block, size_t size, const void *caller, uint8_t flags)
{
    uint32_t weight = sampler_weigh(&tracker.sampler, size, caller);
    tracker.rest.blocks_seen += !(flags & ENTRY_OBJECT);
    if (!weight) {
        tracker_tick();
        if (rest_wants_glance(&tracker.rest))
            tracker_glance();
        return;
    }
    live_prefetch(&tracker.live, (uintptr_t)block);
    struct mleak_site *site = flags & ENTRY_OBJECT ? tracker_site_of_object() : tracker_site_here(MLEAK_HEAP);
    live_hold(&tracker.live, site, (uintptr_t)block, size, weight, flags);
    sampler_note_site(&tracker.sampler, site, weight);
    failures_note_host_success(&tracker.failures, site, size);
    if (flags & ENTRY_OBJECT && python.uses_mimalloc) /* its arenas would count each object again */
        ranges_remove_around(&tracker.ranges, (uintptr_t)block);
    if (!(site->flags & MLEAK_SITE_STARTUP) && size < NEVER_SAMPLED_SIZE && !this_thread.in_store) {
        double bytes = (double)size * weight;
        capture->sampled_bytes += bytes;
        capture->sampled_squares += bytes * (bytes - (double)size);
    }
}

SLOW_PATH void block_refused(size_t size)
{
    if (size && tracker_enter()) {
        failures_note_host_refusal(&tracker.failures, tracker_site_here(MLEAK_HEAP), size);
        tracker_leave();
    }
}

void *block_allocated(void *block, size_t size, const void *caller, uint8_t flags)
{
    if (UNLIKELY(this_thread.size_of_new)) {
        size_t refused = this_thread.size_of_new;
        this_thread.size_of_new = 0;
        block_refused(refused);
    }
    if (UNLIKELY(!block) && errno == ENOMEM && !this_thread.in_allocator)
        block_refused(size);
    if (block && !this_thread.in_allocator && tracker_enter()) {
        if (!this_thread.in_store) /* which may have been moved, and its container not yet told */
            snapshots_offer(&tracker.snapshots);
        struct registers origin = CALLERS_REGISTERS;
        native_walk_from(&origin);
        record(block, size, caller, flags);
        native_walk_from(NULL);
        tracker_leave_heap();
    } else if (tracker_state == STOPPED) {
        sampler_stop_thread();
    }
    return block;
}

static void release_if(const void *block, uint8_t flags)
{
    if (!tracker_enter())
        return;
    const struct entry *entry = flags ? live_find(&tracker.live, MLEAK_HEAP, (uintptr_t)block) : NULL;
    if (!flags || (entry && (entry->flags & flags) == flags)) {
        tracker_tick();
        live_release(&tracker.live, MLEAK_HEAP, (uintptr_t)block);
    }
    tracker_leave();
}

void block_release(const void *block)
{
    release_if(block, 0);
}

void object_release(const void *object)
{
    release_if(object, ENTRY_OBJECT);
}

void resize_take_entries(struct resize *resize, const void *block)
{
    if (!tracker_enter())
        return;
    snapshots_offer(&tracker.snapshots);
    while (resize->count < MOST_SHARES &&
           live_take(&tracker.live, MLEAK_HEAP, (uintptr_t)block, &resize->entries[resize->count]))
        resize->count++;
    tracker_leave();
}

static void put_back(const struct resize *resize, uintptr_t block)
{
    for (size_t i = 0; i < resize->count; i++)
        live_put(&tracker.live, resize->entries[i], block);
}

void resize_failed(struct resize *resize, size_t size)
{
    if (resize->count && tracker_enter()) {
        put_back(resize, ~resize->entries[0].hidden_handle);
        tracker_leave();
    }
    if (!resize->skipped)
        block_refused(size);
}

static void change_size(struct entry *entry, uint64_t size)
{
    struct amount before = entry_amount(entry);
    entry->size = size;
    site_exchange(RECORD(site, entry->site), before, entry_amount(entry));
}

static void enlarge(struct resize *resize, uint64_t added)
{
    struct mleak_site *site = tracker_site_here(MLEAK_HEAP);
    mleak_ref here = REF_OF(site);
    failures_note_host_success(&tracker.failures, site, added);
    struct entry *share = NULL, *smallest = &resize->entries[0];
    for (struct entry *entry = resize->entries; entry < resize->entries + resize->count; entry++) {
        share = entry->site == here ? entry : share;
        smallest = entry->size < smallest->size ? entry : smallest;
    }
    if (!share) {
        share = resize->count < MOST_SHARES ? &resize->entries[resize->count++] : smallest;
        if (share == smallest)
            site_exchange(RECORD(site, share->site), entry_amount(share), (struct amount){0});
        else
            *share = (struct entry){.weight = 1, .resource = MLEAK_HEAP};
        share->site = here;
        site_exchange(site, (struct amount){0}, entry_amount(share));
    }
    change_size(share, share->size + added);
}

static void shrink(struct resize *resize, uint64_t removed)
{
    for (size_t i = resize->count; i-- && removed;) {
        uint64_t part = MIN(removed, resize->entries[i].size);
        change_size(&resize->entries[i], resize->entries[i].size - part);
        removed -= part;
    }
}

void resize_end(struct resize *resize, void *block, size_t size, const void *caller, uint8_t flags)
{
    if (!tracker_enter())
        return;
    uint64_t old_size = 0;
    for (size_t i = 0; i < resize->count; i++)
        old_size += resize->entries[i].size;
    /* Each site keeps the bytes that it added to a large block. If the block moved to whichever site resized
     * it last, a buffer that two lines append to would never be seen to grow at either. */
    if (block && !resize->skipped && MIN(old_size, size) >= NEVER_SAMPLED_SIZE) {
        if (size > old_size)
            enlarge(resize, size - old_size);
        else
            shrink(resize, old_size - size);
        live_release(&tracker.live, MLEAK_HEAP, (uintptr_t)block);
        put_back(resize, (uintptr_t)block);
    } else {
        for (size_t i = 0; i < resize->count; i++)
            site_exchange(RECORD(site, resize->entries[i].site), entry_amount(&resize->entries[i]),
                          (struct amount){0});
        if (block && !resize->skipped)
            record(block, size, caller, flags);
    }
    tracker_leave_heap();
}
