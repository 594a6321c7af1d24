/* The blocks and handles that a process had at one moment, so that the next snapshot can tell which are new.
 */
#ifndef MLEAK_HEAP_LIVE_INVENTORY_H
#define MLEAK_HEAP_LIVE_INVENTORY_H

#include "capture/codes.h"
#include "heap/graph/job.h"

/* From outside, mleak sees the heap, shared mappings, descriptors, threads and PyTorch's GPU tensors. */
enum { LIVE_RESOURCES = MLEAK_GPU + 1 };

/* Bytes of memory, or numbers of descriptors and threads. */
struct amounts {
    double of[LIVE_RESOURCES];
};

/* Each resource has two origins: what the last snapshot had too, and what is new. */
static inline uint32_t origin_for(enum mleak_resource resource, bool is_new)
{
    return 2 * (uint32_t)resource + is_new;
}

static inline enum mleak_resource origin_resource(uint32_t origin)
{
    return (enum mleak_resource)(origin / 2);
}

static inline bool origin_is_new(uint32_t origin)
{
    return origin % 2;
}

GArray *live_origins(void);

struct inventory {
    struct amounts total, added;
    GArray *handles;     /* seeds for all but the heap */
    GPtrArray *examples; /* what some of the new descriptors are open on */
    GHashTable *labels;  /* a text for each handle */
    GHashTable *bitmaps; /* where small blocks start */
    GHashTable *sizes;   /* of large blocks, by address */
};

/* `earlier` may be NULL, and then nothing is new. `threads` are live_threads. */
struct inventory *inventory_take(struct job *job, int pid, const GArray *threads,
                                 const struct inventory *earlier);
void inventory_free(struct inventory *inventory);

/* A block whose address has been used again passes for the old one. */
bool inventory_has(const struct inventory *inventory, struct block block);

/* Gives the job its seeds: every handle, the blocks that `earlier` lacks, and enough of the others to find
 * any keeper of `least` bytes. */
void inventory_seed(const struct inventory *inventory, const struct inventory *earlier, double least,
                    struct job *job);

#endif
