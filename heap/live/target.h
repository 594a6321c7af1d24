/* A running process that has no shim, and snapshots of it. Nothing is put into it. */
#ifndef MLEAK_HEAP_LIVE_TARGET_H
#define MLEAK_HEAP_LIVE_TARGET_H

#include "heap/live/runtime.h"
#include "heap/live/suspects.h"
#include "heap/live/threads.h"

struct target {
    int pid, memory, page_map;
    uint64_t started;
    struct inventory *inventory; /* of the last snapshot, or NULL */
    struct cpython_build python;
    double share_copied; /* of its memory, the last time; or 0 */
    unsigned pauses;
    double longest_pause, all_pauses; /* in seconds */
};

struct snapshot_settings {
    struct amounts least; /* that is worth seeking a keeper for */
    double longest_pause;
    struct own_packages own;
};

struct live_snapshot {
    double seconds; /* on the monotonic clock */
    struct runtime runtime;
    bool knows_malloc, knows_objects;           /* their blocks could be listed */
    bool was_stopped;                           /* by a signal, before the pause */
    bool outlasted_pause, had_no_room, is_torn; /* each means that some of it may be wrong */
    struct amounts total, added;
    GArray *threads;     /* of live_thread */
    GPtrArray *files;    /* see read_users_files; NULL if there was no search */
    GPtrArray *examples; /* as in struct inventory */
    struct suspects suspects;
};

/* These return 0 or an errno, which is ESRCH if the process has ended or become another program. */
int target_open(struct target *target, int pid);
int target_snapshot(struct target *target, const struct snapshot_settings *settings, bool explains_rest,
                    struct live_snapshot **snapshot);

bool target_is_alive(const struct target *target);
void target_close(struct target *target);
void live_snapshot_free(struct live_snapshot *snapshot);

/* The length of a suspect's container just now, read without a pause; or -1 if it is gone. */
int64_t target_count_items(const struct target *target, const struct suspect *suspect);

#endif
