/* A run as it was recorded. The run owns all that it leads to. */
#ifndef MLEAK_MODEL_RUN_H
#define MLEAK_MODEL_RUN_H

#include "shim/capture/format.h"

#include <glib.h>
#include <stdbool.h>

/* Declares `type *item` as each element of a GPtrArray in turn. The array must not change meanwhile. */
#define FOR_EACH(type, item, array)                                                              \
    for (type * item, **item##_at = (type **)(array)->pdata;                                     \
         item##_at && item##_at < (type **)(array)->pdata + (array)->len && (item = *item##_at); \
         item##_at++)

/* Equal modules and frames are one object throughout a run, so they compare by address. */
struct module {
    const char *path, *name;
    struct mleak_module record;
};

struct frame {
    bool python;
    const struct module *module; /* native; NULL for generated code */
    uint64_t address;
    const char *function, *file; /* Python */
    const char *path;            /* `file`, made absolute */
    unsigned line;
    bool is_users;
};

struct stack {
    const struct frame *frame; /* the innermost */
    const struct stack *caller;
};

struct pool {
    const struct mleak_pool *record;
    const char *name;
    const struct image *image;
};

struct site {
    const struct mleak_site *record;
    const struct stack *stack;
    const struct mleak_history *history; /* or NULL */
    const struct mleak_names *names;     /* or NULL */
    const struct pool *pool;             /* or NULL */
};

struct holder {
    const struct site *site;
    int64_t bytes;
    uint32_t count;
};

/* An allocation that a pool refused. */
struct refusal {
    const struct mleak_shortage *record;
    const struct pool *pool;
    const struct site *site; /* that asked, or NULL */
    struct holder *holders;
    uint32_t holder_count;
};

struct failed_call {
    const struct mleak_failure *record;
    const char *name;
    const struct stack *stack;
};

struct library {
    const struct mleak_library *record;
    const char *path, *name;
    const char *compiler; /* or NULL */
};

struct setting {
    const char *name, *value;
    bool is_variable;
};

enum end { END_EXITED, END_KILLED, END_RUNNING, END_UNKNOWN };

enum role { ROLE_MAIN, ROLE_LAUNCHER, ROLE_RANK, ROLE_WORKER, ROLE_HELPER };

/* One program in one process: an exec begins another. */
struct image {
    char *path;
    struct mleak_header *header; /* the whole file */
    size_t length;
    bool running; /* when it was read from its directory */
    bool packed;
    bool is_excerpt; /* made from snapshots of a short stretch, which say nothing of the process as a whole */
    GPtrArray *sites;
    GPtrArray *segments; /* the sites of what lies beneath pools, kept apart so that no sum includes them */
    GPtrArray *pools, *refusals, *failures, *libraries, *settings;
    GPtrArray *starts, *outcomes; /* of struct mleak_start and mleak_outcome */
    char **command;
    const char *executable, *directory;
    struct process *process;
    struct image *origin; /* what it was forked from or replaced, if that was traced */
    enum role role;
};

struct process {
    struct image *image; /* the last */
    struct process *parent;
    GPtrArray *children;
    enum end end;
    int status; /* -1 if none, or unknown */
    int signal; /* 0 if none, or unknown */
    bool out_of_memory;
    bool untraced_exec; /* it went on as a program that did not load the shim */
    bool is_root;
    uint64_t started_ns, duration_ns, peak_resident;
    const struct mleak_outcome *outcome; /* its parent's account or else its own, or NULL */
};

/* A program that was started and left no capture, or that made the shim step back. */
struct untraced {
    struct mleak_start start;
    const struct image *starter; /* NULL for the command of `mleak run` */
    const struct image *image;   /* that stepped back, or NULL */
    GPtrArray *descendants;      /* the traced processes beneath it, whose use is not counted as its own */
    bool is_root, running;
    bool measured; /* the rest is known */
    double seconds, cpu_seconds, memory;
};

struct run {
    GPtrArray *images, *processes; /* in order of starting */
    GPtrArray *unreadable;         /* messages about files that could not be loaded */
    GPtrArray *unrecorded;         /* messages about processes that left no capture */
    GArray *deaths;                /* of struct mleak_death */
    GArray *child_notes;           /* of struct mleak_child */
    GPtrArray *untraced;
    bool running;        /* some process is */
    bool is_partial;     /* one file was asked for, so its children's captures are not missed */
    struct names *names; /* those that came in its pack, or NULL */
    GHashTable *modules, *frames;
    GStringChunk *strings;
    GPtrArray *allocations;
};

struct run *run_new(void);
void run_free(struct run *run);

/* Zeroed memory that lasts as long as the run. */
void *run_allocate(struct run *run, size_t size);

struct image *image_new(const char *path);
void image_free(struct image *image);

const struct module *run_module(struct run *run, const char *path, const struct mleak_module *record);

/* Copies the frame, and its strings, unless the run has it already. */
const struct frame *run_frame(struct run *run, struct frame frame);

/* Whether the process that the user started is known to have ended, in every tree. */
bool command_has_ended(const struct run *run);

/* What the site held when the program's work ended, or holds now. */
int64_t site_held_bytes(const struct site *site);
int64_t site_held_count(const struct site *site);

/* What it held when its resource's total was highest. */
int64_t site_bytes_at_peak(const struct image *image, const struct site *site);

/* Never less than what is live, even if the pool's segments were not seen. */
double pool_reserved(const struct pool *pool);
double pool_peak_reserved(const struct pool *pool);

static inline bool is_part_of_job(const struct image *image)
{
    return image->role != ROLE_LAUNCHER && image->role != ROLE_HELPER;
}

const char *obstacle_name(enum mleak_obstacle obstacle);
const char *role_name(enum role role);
const char *end_name(enum end end);

#endif
