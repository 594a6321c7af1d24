/* Works out the report's pictures, one judged image at a time. */
#ifndef MLEAK_ANALYSIS_PICTURES_H
#define MLEAK_ANALYSIS_PICTURES_H

#include "reports/analysis/judge.h"

/* Finds a call by its caller and location, while the tree is being built. */
GHashTable *call_index_new(void);
void add_calls(const struct judge *judge, GHashTable *index, struct report *report);

void add_timelines(const struct judge *judge, struct report *report);

/* `index` maps names to what has been added so far, and starts empty. It frees its keys. */
void add_outlook(const struct judge *judge, GHashTable *index, struct report *report);
void finish_outlook(struct report *report);

static inline bool is_leaking(const struct judge *judge, const struct site *site)
{
    const struct finding *finding = g_hash_table_lookup(judge->blamed, site);
    return finding && finding->kind == KIND_LEAK;
}

/* The GPU that the site's memory is on, or -1. */
static inline int device_of(const struct site *site)
{
    return site->resource == MLEAK_GPU && site->pool ? site->pool->device : -1;
}

/* The numbers of the GPUs that the image used. The caller frees the array of int. */
GArray *devices_of(const struct image *image);

/* What the image has on one GPU: the blocks in use, those of them that leak, and what pools keep unused. */
struct device_curves {
    struct curve live, leaks, cached;
};

void sum_device(const struct judge *judge, int device, struct device_curves *sum);

#endif
