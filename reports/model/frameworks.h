/* What is known of particular frameworks. Teaching mleak another takes a row in frameworks.c. */
#ifndef MLEAK_MODEL_FRAMEWORKS_H
#define MLEAK_MODEL_FRAMEWORKS_H

#include "reports/model/cause.h"

#include <stdbool.h>

/* A pool that takes its GPU memory from the driver whole, and that the shim cannot see into. */
struct hidden_pool {
    const char *framework;
    const char *const *paths; /* parts of its files' paths, by which its stacks are known */
    const char *variable;
    const char *const *unpooled; /* the values that turn the pool off, in lower case; the first is advised */
};

/* A type on a keeper's path that gives away the mechanism. */
struct keeper_pattern {
    const char *type; /* a glob */
    enum cause cause;
    bool is_beyond;    /* it lies between the keeper and the blocks, and not in the keeper's name */
    bool is_native;    /* a pointer leads to it */
    bool is_unbounded; /* the keeper has no bound */
};

/* Every list here ends with NULL, or with a row of that. */
extern const struct hidden_pool hidden_pools[];
extern const struct keeper_pattern keeper_patterns[]; /* the first that fits decides */

/* SHOWS_TRAINING and its kin, for a Python frame. */
unsigned what_frame_shows(const char *file, const char *function);

/* How a line of source goes on after a container's name, if it adds to it. */
extern const char *const adding_calls[];

/* Parts of the arguments of service processes that end when their parent does, and so are no daemons. */
extern const char *const service_arguments[];

#endif
