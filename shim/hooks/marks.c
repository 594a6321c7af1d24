/* What include/mleak/mleak.h calls. */
#include "shim/include/mleak/mleak.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/pool_blocks.h"
#include "shim/tracker/state.h"

void mleak_mark_step(void);
void mleak_record_exactly(int on);
int mleak_find_keepers(void);
void mleak_pause_snapshots(int paused);
mleak_pool_id mleak_name_pool(const char *name, int memory, int device);
void mleak_pool_event(mleak_pool_id pool, int event, const void *address, size_t size);

EXPORT void mleak_mark_step(void)
{
    if (tracker_enter()) {
        tracker_step();
        tracker_leave_heap();
    }
}

/* For the pytest plugin, while it repeats a test. */
EXPORT void mleak_record_exactly(int on)
{
    if (tracker_enter()) {
        rest_wake_for_good(&tracker.rest);
        sampler_record_exactly(&tracker.sampler, on);
        tracker_leave();
    }
}

/* These two are also the plugin's, which wants a snapshot only of a test that has been found to leak. */
EXPORT int mleak_find_keepers(void)
{
    if (!tracker_enter_own_process())
        return -1;
    rest_wake(&tracker.rest);
    bool found = snapshots_take_now(&tracker.snapshots);
    tracker_leave();
    return found ? 0 : -1;
}

EXPORT void mleak_pause_snapshots(int paused)
{
    if (tracker_enter()) {
        rest_wake_for_good(&tracker.rest); /* the plugin compares the lines before and after each test */
        tracker.snapshots.paused = paused;
        tracker_leave();
    }
}

EXPORT mleak_pool_id mleak_name_pool(const char *name, int memory, int device)
{
    enum mleak_resource resource = memory == MLEAK_POOL_GPU      ? MLEAK_GPU
                                   : memory == MLEAK_POOL_PINNED ? MLEAK_PINNED
                                                                 : MLEAK_HEAP;
    return pool_named(name ? name : "unnamed", resource, resource == MLEAK_GPU ? MAX(device, 0) : -1, 0);
}

static void record_event(mleak_pool_id pool, int event, uint64_t address, uint64_t size)
{
    /* No real block is larger, and sums of such sizes would overflow. */
    bool possible = size < (uint64_t)1 << 48;
    if (event == MLEAK_ALLOCATED_ && address && possible)
        pool_add_block(pool, address, size);
    else if (event == MLEAK_FREED_)
        pool_remove_block(pool, address);
    else if (event == MLEAK_FREED_ALL_)
        pool_remove_all_blocks(pool);
    else if (event == MLEAK_SEGMENT_ && address && possible)
        pool_add_segment(pool, address, size);
    else if (event == MLEAK_RESERVED_ && possible)
        pool_state_reserved(&tracker.pools, pool, size);
    else if (event == MLEAK_FAILED_)
        pool_note_refusal(pool_record(&tracker.pools, pool), size);
}

EXPORT void mleak_pool_event(mleak_pool_id pool, int event, const void *address, size_t size)
{
    if (tracker_enter()) {
        record_event(pool, event, (uintptr_t)address, size);
        tracker_leave();
    }
}
