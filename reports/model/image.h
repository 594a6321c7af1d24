/* What one capture recorded. */
#ifndef MLEAK_MODEL_IMAGE_H
#define MLEAK_MODEL_IMAGE_H

#include "reports/model/site.h"
#include "reports/model/snapshot.h"

#include <glib.h>

struct memory {
#define X(field) float field;
    MLEAK_MEMORY_FIELDS(X)
#undef X
};

/* One reading of a process's clocks and memory. */
struct sample {
    uint64_t tick;      /* the axis of sites' histories */
    uint64_t wall_ns;   /* since the image started */
    uint64_t work_ns;   /* the part of that spent working */
    uint64_t paging_ns; /* the part of that by which the kernel was slower than usual to supply pages */
    uint64_t steps;
    struct memory memory;
#define X(field) uint64_t field;
    MLEAK_RAW_FIELDS(X)
#undef X
};

struct holder {
    const struct stack *stack; /* its site's requester, or else its own */
    const struct stack *own_stack;
    uint32_t site; /* its id */
    int64_t bytes;
    uint32_t count;
};

/* The latest allocation that a pool or the host refused, and the stacks that held most at the time. */
struct refusal {
    const struct pool *pool;   /* the host counts as the driver of the heap */
    const struct stack *stack; /* that asked, or NULL */
    uint32_t times;
    bool recovered;                  /* the pool's next allocation was about as large, and succeeded */
    int64_t requested, live, cached; /* the last two of all pools on the device */
    struct holder *holders;
    uint32_t holder_count;
    bool by_host; /* only then is the rest known */
    uint64_t wall_ns;
    uint64_t progress;                     /* marks, backward passes and requests together */
    uint64_t address_space, address_limit; /* in use, and allowed; or 0 */
};

/* The moment at which a process had most memory in one place. */
struct mark {
    bool is_set;
    const struct site *latest_site; /* to acquire memory by then, or NULL */
    uint64_t tick, wall_ns, steps, backward_passes, requests;
    int64_t bytes; /* on the host, those that were resident and no file's; on GPUs, those of live blocks */
    int64_t file;  /* the resident pages of files besides */
};

/* A call of the CUDA driver. */
struct failed_call {
    const char *name;
    const struct stack *stack;
    uint32_t result;
    uint64_t times;
};

struct library {
    const char *path, *name;
    const char *compiler; /* or NULL */
    struct build_id build_id;
};

struct setting {
    const char *name, *value;
    bool is_variable;
};

/* A program that a process started, or went on as. */
struct start {
    int pid; /* negative where system or popen did not tell it */
    const char *program;
    enum mleak_obstacle obstacle;
    bool is_python, failed;
    uint64_t process_start; /* or 0 */
    uint64_t started_ns;
    uint64_t inherited_peak; /* the kernel carries a process's peak over into its new program */
};

/* How a process ended, and what it had used together with the children that it waited for. */
struct outcome {
    int pid;
    enum mleak_end end; /* MLEAK_END_NONE if it was not waited for, and may have gone on */
    int status;
    uint64_t noticed_ns, cpu_ns, peak_resident, faults;
};

enum role { ROLE_MAIN, ROLE_LAUNCHER, ROLE_RANK, ROLE_WORKER, ROLE_HELPER };

/* One program in one process: an exec begins another. */
struct image {
    char *path;
    GBytes *capture;      /* the file's bytes if they are to be packed, or NULL */
    GBytes *keepers_file; /* likewise */
    bool running;         /* when it was read from its directory */
    bool packed;          /* it came in a pack */
    bool from_snapshots;  /* made from snapshots of a short stretch, which say nothing of the whole process */

    uint64_t machine;       /* equal for two images exactly when their pids mean the same */
    uint64_t process_start; /* the kernel's figure, which tells apart two users of one pid */
    uint64_t started_ns;    /* calendar time */
    int pid, parent_pid;
    int rank;              /* or -1 */
    char *host, *run_name; /* the second is what a launcher calls the job, or empty */
    char **command;
    const char *executable, *directory;
    bool is_root, is_forked;
    unsigned python_version; /* 312 for 3.12; 0 for none */
    enum mleak_allocator allocator;

    bool inherited_connection; /* it served one that its parent had accepted, and accepted none itself */
    bool has_phases;           /* it is recent enough to have loops, and steps that need no mark */
    bool python_unreadable;    /* its interpreter's frames could not be read */
    bool has_heap_statistics;  /* its allocator tells `heap_used` and `heap_retained` */
    bool search_begun, search_finished, threads_ran_in_search; /* the search for lost blocks */
    bool can_exit_unseen;                                      /* without calling libc, as Go does */
    bool takes_snapshots, snapshot_had_no_room, snapshot_failed;
    unsigned losses;        /* see has_loss */
    bool has_unknown_facts; /* a newer shim recorded a loss or a resource that is not known here */
    enum mleak_end end;
    int status; /* the exit status, or the signal */

    uint64_t floor_bytes, floor_count;
    uint64_t descriptor_limit, mapping_limit;
    uint64_t memory_limit; /* or 0 */
    uint64_t peak_resident;
    int64_t oom_kills;                     /* the cgroup's counter while the process lived, or -1 */
    double sampled_bytes, sampled_squares; /* sums over the sampled blocks, which give their typical weight */
    double resting_margin;                 /* the bytes that could be added unnoticed while the shim rested */
    int64_t live_bytes[MLEAK_RESOURCE_COUNT];
    struct mark marks[MLEAK_PLACE_COUNT];
    const struct site *latest_site; /* to acquire memory, or NULL */

    unsigned epoch_shift; /* an epoch is 2^epoch_shift ticks */
    unsigned sample_count;
    struct sample *samples; /* from the starts of epochs; at least one */
    struct sample now;      /* the latest */

    GPtrArray *sites;
    GPtrArray *segments; /* the sites of what lies beneath pools, kept apart so that no sum includes them */
    GPtrArray *pools, *refusals, *failures, *libraries, *settings, *starts, *outcomes;
    GPtrArray *loops;      /* each after the one around it */
    GPtrArray *snapshots;  /* oldest first */
    GPtrArray *censuses;   /* snapshots too, of who had a GPU's memory when it ran out */
    char *keepers_problem; /* why its file of them could not be read, or NULL */

    struct process *process;
    struct image *origin; /* what it was forked from or replaced, if that was traced */
    enum role role;
};

/* The image owns its lists, but their items belong to its run. */
struct image *image_new(const char *path);
void image_free(struct image *image);

static inline bool has_loss(const struct image *image, enum mleak_loss loss)
{
    return image->losses >> loss & 1;
}

/* The calendar time of its latest reading. */
static inline uint64_t last_seen_ns(const struct image *image)
{
    return image->started_ns + image->now.wall_ns;
}

static inline bool is_part_of_job(const struct image *image)
{
    return image->role != ROLE_LAUNCHER && image->role != ROLE_HELPER;
}

/* Never less than what is live, even if the pool's segments were not seen. */
double pool_reserved(const struct pool *pool);
double pool_peak_reserved(const struct pool *pool);

const char *obstacle_name(enum mleak_obstacle obstacle);
const char *role_name(enum role role);

#endif
