/* A site is a resource, a pool and the stack that allocated, with all that was recorded of them. */
#ifndef MLEAK_MODEL_SITE_H
#define MLEAK_MODEL_SITE_H

#include "capture/codes.h"
#include "capture/history.h"
#include "reports/model/loop.h"

struct pool {
    const char *name;
    const struct image *image;
    enum mleak_resource resource;
    bool is_driver; /* all that the driver handed out on one device, other pools' segments included */
    int device;     /* or -1 */
    int64_t allocations;
    int64_t live, peak_live;
    int64_t reserved, peak_reserved; /* as recorded; see pool_reserved */
    int64_t capacity;                /* of the device, or 0 */
};

/* An estimate, where blocks were sampled. */
struct amount {
    int64_t bytes, count;
    float variance; /* of `bytes` */
};

static inline struct mleak_level level_of(const struct amount *amount)
{
    return (struct mleak_level){(float)amount->bytes, (float)amount->count, amount->variance};
}

enum { MOST_EXAMPLES = 3 };

/* What a site's handles were called. */
struct handle_names {
    const char *examples[MOST_EXAMPLES];
    unsigned example_count;
    unsigned common_prefix, common_suffix; /* lengths, of all the names */
};

struct site {
    uint32_t id; /* the same in every copy of one capture */
    enum mleak_resource resource;
    const struct stack *stack;        /* or NULL */
    const struct stack *requester;    /* the user's line that a library's thread worked for, or NULL */
    const struct pool *pool;          /* or NULL */
    const struct handle_names *names; /* or NULL */
    const struct loop *loop;          /* the innermost that it is in, or NULL */

    bool is_startup;                     /* importing, loading, or in one of Python's exit handlers */
    bool is_loaders;                     /* the dynamic loader's own bookkeeping */
    bool is_overflow;                    /* stands for every stack that found no room */
    bool off_main;                       /* used by a thread other than the first */
    bool was_enlarged;                   /* one of its mappings */
    bool was_filled;                     /* pages of one of its mappings were seen to come into use */
    bool was_dropped, was_returned_from; /* how Python last freed most of what it held, if it did */
    const struct stack *dropped_at;      /* or NULL */

    struct amount live;        /* at the latest reading, which may follow a teardown */
    struct amount held;        /* when the program's work ended, or else the same as `live` */
    int64_t reserved;          /* address space that is not memory */
    int64_t bytes_at_peak;     /* when its resource's total was highest */
    int64_t bytes_at_old_peak; /* at the last such peak that it has changed since, or 0 */
    float bytes_at_mark;       /* see struct mark */
    int64_t peak_bytes;        /* these two are 0 in a capture without phases */
    uint64_t first_tick;
    uint32_t peak_count;
    uint32_t lost_samples;          /* the recorded blocks behind `lost_count` */
    int64_t lost_bytes, lost_count; /* pointed to by nothing */

    struct mleak_point *history; /* of the epochs that are closed, or NULL */
    uint32_t history_length;
    struct mleak_point open_epoch; /* the one in which the site was last touched */
};

#endif
