/* What `mleak inspect` concluded about a job that has no shim: all that its renderers see. */
#ifndef MLEAK_MODEL_INSPECTION_H
#define MLEAK_MODEL_INSPECTION_H

#include "reports/model/report.h"
#include "reports/support/arena.h"

enum { INSPECTION_SCHEMA = 1 };

/* X(id, JSON name): why growth in a process may have gone unseen. */
#define BLIND_SPOTS(X)                                                                   \
    X(REFUSED, "refused")         /* it could not be read or paused */                   \
    X(ENDED, "ended")             /* before there was an answer */                       \
    X(STOPPED, "stopped")         /* by a signal, so it cannot grow */                   \
    X(UNEXPLAINED, "unexplained") /* its resident memory grows, and its heap does not */ \
    X(MALLOC, "unknown_malloc")                                                          \
    X(PYTHON, "unknown_python")                                                          \
    X(OBJECTS, "python_allocator")                                                       \
    X(GPU, "gpu")                                                                        \
    X(TOO_LARGE, "too_large")                                                            \
    X(PAUSE_ENDED, "pause_ended")                                                        \
    X(NO_ROOM, "no_room")                                                                \
    X(TORN, "torn")                                                                      \
    X(MORE_CHILDREN, "more_children")   /* than at first */                              \
    X(OTHER_CHILDREN, "other_children") /* that were left out */

enum blind_spot {
#define X(id, name) BLIND_##id,
    BLIND_SPOTS(X)
#undef X
        BLIND_SPOT_COUNT
};

struct python_line {
    struct frame frame;
    struct location location;
    const char *source; /* or NULL */
};

struct inspected_thread {
    int tid;
    const char *name;
    struct python_line *stack; /* innermost first */
    size_t depth;
    const struct python_line *line; /* the innermost of the user's own, or else of all; or NULL */
};

struct inspected_process {
    int pid;
    char **command;
    unsigned python_version; /* or 0 */
    bool has_shim;
    double resident, resident_per_second, unexplained_per_second;
    double seconds; /* from its first snapshot to its last */
    unsigned snapshots, pauses;
    double longest_pause, all_pauses;
    struct inspected_thread *threads;
    size_t thread_count;
    unsigned blind_spots; /* a bit for each */
    const char *refusal;  /* the reason and the remedy, for BLIND_REFUSED */
};

struct live_finding {
    struct finding *finding; /* has no processes and no trace */
    GArray *pids;
    double items_per_second; /* of its first keeper, or 0 */
    GPtrArray *likely_lines; /* of python_line: they read as if they added to a keeper */
};

struct inspection {
    enum verdict verdict;
    GPtrArray *processes;   /* the one that was asked for, and then its descendants */
    GPtrArray *passed_over; /* descendants that were not inspected; they have only a pid and a command */
    GPtrArray *findings, *accumulations; /* of live_finding, largest first */
    double interval, floor_bytes, floor_count;
    struct arena arena;
    GStringChunk *strings;
};

struct inspection *inspection_new(double interval, double floor_bytes, double floor_count);
void inspection_free(struct inspection *inspection);

/* A copy that the inspection owns. NULL for NULL. */
const char *inspection_string(struct inspection *inspection, const char *text);

/* Takes the command. */
struct inspected_process *inspected_process_new(int pid, char **command);

struct live_finding *live_finding_new(enum finding_kind kind, enum mleak_resource resource, int pid);
void live_finding_free(struct live_finding *live);

/* Fills in one whose place in memory will not change. It borrows the strings. */
void python_line_set(struct python_line *line, const char *file, unsigned number, const char *function,
                     bool is_users);

#endif
