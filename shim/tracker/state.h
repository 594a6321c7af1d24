/* All that one process image has recorded and is not in its capture. The layers beneath are each handed their
 * part of it. The tracker's lock covers it; see gate.h. */
#ifndef MLEAK_TRACKER_STATE_H
#define MLEAK_TRACKER_STATE_H

#include "shim/clock/work_clock.h"
#include "shim/gauges/gauges.h"
#include "shim/sites/loops.h"
#include "shim/sites/passes.h"
#include "shim/sites/requesters.h"
#include "shim/sites/sites.h"
#include "shim/snapshot/snapshots.h"
#include "shim/tables/failures.h"
#include "shim/tables/live.h"
#include "shim/tables/objects.h"
#include "shim/tables/pools.h"
#include "shim/tables/ranges.h"
#include "shim/tables/shm.h"
#include "shim/tracker/rest.h"

struct tracker {
    struct work_clock clock;
    struct {
        enum activity reason;           /* of the latest pause */
        uint64_t spent[ACTIVITY_COUNT]; /* in pauses for each reason */
    } pause;
    struct live_table live;
    struct site_index sites;
    struct loop_table loops;
    struct pass_table passes;
    struct requesters requesters;
    struct gauges gauges;
    struct sampler sampler;
    struct rest rest;
    struct range_table ranges;
    struct shm_table shm;
    struct object_table objects;
    struct pool_table pools;
    struct failure_table failures;
    struct snapshots snapshots;
};

enum tracker_state { NOT_STARTED, RECORDING, STOPPED };

extern struct tracker tracker __attribute__((visibility("hidden")));

/* Hooks may read these two without the lock. */
extern enum tracker_state tracker_state __attribute__((visibility("hidden")));

/* The program has restricted its system calls, so the shim makes none of its own, and reads no clock. */
extern bool tracker_is_confined __attribute__((visibility("hidden")));

#endif
