#include "shim/tracker/tracker.h"

#include "shim/base/options.h"
#include "shim/search/search.h"
#include "shim/sites/peaks.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"
#include "shim/writer/file.h"

#include <assert.h>

bool tracker_prepare(const char *folder)
{
    tracker_stop();
    if (!capture_create(folder, options.max_capture) || !gate_start())
        return false;
    this_thread.is_main = true;
    /* After a fork the tables' memory reads as zeros, and is left where it is. */
    vectors_forget();
    memset(&tracker, 0, sizeof tracker);
    stacks_start();
    peaks_start();
    work_clock_start(&tracker.clock);
    sampler_start(&tracker.sampler, &tracker.clock, &tracker.live);
    gauges_start(&tracker.gauges, &tracker.clock, &tracker.ranges, &tracker.shm);
    rest_start(&tracker.rest, &tracker.gauges, &tracker.sampler, &tracker.live);
    snapshots_start(&tracker.snapshots, &tracker.gauges,
                    (struct tables){&tracker.live, &tracker.ranges, &tracker.objects});
    return live_start(&tracker.live) && site_index_start(&tracker.sites);
}

bool tracker_start(void)
{
    gauges_read(&tracker.gauges, NULL);
    if (!capture_publish())
        return false;
    __atomic_store_n(&tracker_state, RECORDING, __ATOMIC_RELEASE);
    return true;
}

void tracker_stop(void)
{
    __atomic_store_n(&tracker_state, STOPPED, __ATOMIC_RELEASE);
}

void tracker_finish(void)
{
    tracker_end_work();
    snapshots_finish(&tracker.snapshots, true);
    search_for_lost_blocks(&tracker.live);
    assert(live_is_sound(&tracker.live) && ranges_are_sound(&tracker.ranges) &&
           objects_are_sound(&tracker.objects) && totals_are_sound());
}

void tracker_release_memory(void)
{
    vectors_release();
    file_release_room();
}
