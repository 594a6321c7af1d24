/* The keepers that may be growing. Having new items is no growth, as a queue shows, so each is weighed, for
 * comparing with the next snapshot. */
#ifndef MLEAK_HEAP_LIVE_SUSPECTS_H
#define MLEAK_HEAP_LIVE_SUSPECTS_H

#include "heap/keepers/answer.h"
#include "heap/live/inventory.h"

enum { NO_SUSPECT = -1 };

struct suspect {
    struct heap_keeper *keeper;
    struct amounts held, added; /* all that is beneath it, and what is new of that */
    struct amounts blocks;      /* how many pieces `held` is in */
    bool is_estimate;           /* from only some of a large container's items */
    int outer;                  /* the nearest suspect that it lies within */
    int rival;                  /* the one that an earlier walk gave the same blocks to */
    uint32_t link_shape;        /* if it is a chain */
    /* The Python container whose length tells of its growth, or 0. */
    uintptr_t counted;
    struct cpython_type counted_type;
};

struct suspects {
    GArray *all;
    struct heap_unkept unkept; /* why the other new blocks have no keeper, if that was asked */
    bool is_cut_short;
    GStringChunk *strings;
};

struct suspects suspects_new(void);
void suspects_clear(struct suspects *suspects);

/* Finds those that hold at least `least` of some resource. The job has its seeds. */
void find_suspects(struct job *job, const struct inventory *earlier, struct amounts least, bool explains_rest,
                   struct suspects *suspects);

#endif
