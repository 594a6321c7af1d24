/* What was concluded about a run: all that a renderer sees. It borrows from the run and from the symbols. */
#ifndef MLEAK_MODEL_REPORT_H
#define MLEAK_MODEL_REPORT_H

#include "reports/model/budget.h"
#include "reports/model/call_tree.h"
#include "reports/model/forecast.h"
#include "reports/model/keeper.h"
#include "reports/model/peak.h"
#include "reports/model/phase.h"
#include "reports/model/remark.h"
#include "reports/model/resource.h"
#include "reports/model/timeline.h"

enum { REPORT_SCHEMA = 1, BASELINE_VERSION = 1 };

/* X(id, JSON name) */
#define FINDING_KINDS(X)              \
    X(LEAK, "leak")                   \
    X(FRAGMENTATION, "fragmentation") \
    X(COPY_ON_WRITE, "copy_on_write") \
    X(UNTRACKED, "untracked")         \
    X(ACCUMULATION, "accumulation")

enum finding_kind {
#define X(id, name) KIND_##id,
    FINDING_KINDS(X)
#undef X
};

enum { CURVE_POINTS = 16 };

/* Why a finding does not count. */
enum excuse { EXCUSE_NONE, EXCUSE_SUPPRESSION, EXCUSE_BASELINE, EXCUSE_BUDGET };

struct suppression {
    char *file;
    unsigned line;
    char *text;
};

/* One of the lines that were joined into a finding. */
struct allocating_line {
    const struct location *at;           /* or NULL */
    const char *source;                  /* or NULL */
    const struct location *requested_at; /* or NULL; see `request` */
    enum mleak_resource resource;
    double bytes, count;
    double share; /* see allocating_lines */
};

struct finding {
    enum finding_kind kind;
    enum mleak_resource resource;
    GPtrArray *processes;
    double bytes, count; /* of all those processes together */
    bool estimated;      /* from samples */
    double severity;     /* in multiples of the floor */
    bool off_main;       /* acquired by threads other than the first */

    bool growing;
    bool by_count;   /* the rest is in handles, and not bytes */
    double per_step; /* in the worst process; 0 if no steps were found */
    struct step step;
    double per_second;
    double curve[CURVE_POINTS]; /* there, at even intervals through the work */
    double steady_from;         /* seconds into its process, when any warm-up was over */
    double lost_bytes, lost_count;
    bool unobserved;      /* it grew between two readings, so its curve is a guess */
    bool counted_at_peak; /* a teardown followed its last blocks too soon for history to show them */

    enum accumulation_reason
        reason;        /* of an accumulation, whose `bytes` and `count` are the most that it held */
    double full_bytes; /* if it is bounded: what it will hold when its keepers are full */

    struct trace trace;   /* that allocates */
    struct trace request; /* the user's line that a library's own thread did that for; may have no culprit */
    unsigned stack_count; /* how many stacks were rolled up into this one */
    const struct pool *pool;           /* that the blocks come from, or NULL */
    const struct module *private_pool; /* the library whose unseen pool grows, or NULL */
    char *pattern;                     /* of the handles' names, or NULL */
    GPtrArray *examples;
    double limit, in_use; /* the system's limit on such handles, or 0; how many the process has */
    enum cause cause;

    GPtrArray *keepers;                 /* largest first */
    struct no_keeper no_keeper;         /* if there are none */
    const struct seen_keeper *glimpsed; /* what had its first few blocks: too few to name it by. Or NULL */
    GPtrArray *also;                    /* of struct finding: the other resources that leak with it */

    GArray *lines;  /* of struct allocating_line: its own, then those that were joined to it */
    GPtrArray *ids; /* one for each of those; see gate/identity.h */
    enum excuse excuse;
    const struct suppression *suppression; /* if that is the excuse */
};

struct holding {
    enum mleak_resource resource;
    const struct process *process;
    double bytes, count, reserved;
    GPtrArray *stack;        /* of struct location */
    const struct pool *pool; /* or NULL */
};

/* These two are notable unless the program got over them. */
/* A keeper of a GPU's memory at the moment when that ran out. */
struct occupant {
    struct keeper *keeper;
    double bytes, uses[MLEAK_USE_COUNT];
};

struct failed_allocation {
    const struct refusal *refusal;
    const struct process *process;
    bool notable;
    struct trace trace;
    GPtrArray *holders; /* of struct holding, largest first; at most one frame each */
    /* The rest is for a GPU's memory. */
    GPtrArray *occupants;         /* largest first */
    double uses[MLEAK_USE_COUNT]; /* which add up to all that was live */
    double capacity;              /* of the device, or 0 */
};

struct failure {
    const struct failed_call *call;
    const struct process *process;
    bool notable;
    struct trace trace;
};

enum verdict { VERDICT_CLEAN, VERDICT_LEAK, VERDICT_INCONCLUSIVE };

/* The costly parts of a report, which only some formats show. */
enum { WITH_FAILURES = 1, WITH_CALLS = 2, WITH_TIMELINES = 4, WITH_FORECAST = 8, WITH_PEAKS = 16 };

struct report {
    const struct run *run;
    enum verdict verdict;
    GPtrArray *findings;      /* worst first */
    GPtrArray *accumulations; /* of struct finding, largest first; they never change the verdict */
    GPtrArray *phases;        /* of struct phase, in order for each process */
    GPtrArray *peaks;         /* of struct peak, weightiest first; without WITH_PEAKS, some are left out */
    GPtrArray *excused;       /* findings that do not count */
    GPtrArray *holders; /* of struct holding: the lines that hold most without leaking; one location each */
    GPtrArray *unreleased; /* of struct holding, or NULL unless asked for */
    GPtrArray *pools;      /* of struct pool: those that were used, devices included */
    GPtrArray *failed_allocations, *failures;
    GPtrArray
        *small_untraced; /* of struct untraced: one for each program that does not bear on the verdict */
    GPtrArray *losses;   /* of struct remark: why the verdict cannot be clean */
    GPtrArray *notes;    /* of struct remark: those that do not bear on it */
    double floor_bytes, floor_count;
    double accumulation_floor; /* the bytes from which growth that is no leak is named */
    double sampled_floor; /* the growth that it takes to be seen on the lines that were sampled most thinly */
    double resting_floor; /* the same for growth that began while the shim rested; 0 if it never did */
    double huge_gpu_block;   /* the size of one that took half of a GPU or more, and so may be a pool; or 0 */
    bool has_unnamed_growth; /* some line grew by more than a floor, but too little to be an accumulation */
    bool strict;             /* accumulations that stopped fail the gate */
    bool helpers_judged, has_steps, has_baseline;
    struct budget budgets[BUDGET_COUNT];
    GPtrArray *unused_suppressions;
    GPtrArray *calls, *timelines, *gauges, *trends; /* empty unless asked for */
};

struct finding *finding_new(enum finding_kind kind, enum mleak_resource resource,
                            const struct process *process);
void finding_free(struct finding *finding);

/* Whether it is the sum of certain lines' blocks, as against growth in a total. */
bool is_of_blocks(const struct finding *finding);

/* The line to look at: its first keeper's if that is known, then its request's, then the one that allocates.
 */
const struct trace *main_trace(const struct finding *finding);

/* The bytes or the count, whichever `like` is judged by. */
double amount_of(const struct finding *finding, const struct finding *like);

/* The known locations of the lines that were joined to it. The caller frees the array. */
GPtrArray *related_lines(const struct finding *finding);

/* Its known lines of its own resource, with their shares, largest first. The caller frees the array. */
GArray *allocating_lines(const struct finding *finding);

void holding_free(struct holding *holding);

struct failed_allocation *failed_allocation_new(const struct refusal *refusal, const struct process *process,
                                                bool notable);
struct failure *failure_new(const struct failed_call *call, const struct process *process, bool notable);

struct report *report_new(const struct run *run);
void report_free(struct report *report);

bool is_over_budget(const struct report *report);

bool fails_strict(const struct report *report, const struct finding *accumulation);
guint count_strict_failures(const struct report *report);

/* For a leak, a budget, or an accumulation under --strict. */
bool fails_gate(const struct report *report);

/* Until the limit is reached at this rate. Infinite if it never will be. */
double seconds_left(const struct gauge *gauge);

const char *cause_name(enum cause cause);
const char *excuse_name(enum excuse excuse);
const char *finding_kind_name(enum finding_kind kind);
const char *verdict_name(enum verdict verdict);

#endif
