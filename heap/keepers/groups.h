#ifndef MLEAK_HEAP_KEEPERS_GROUPS_H
#define MLEAK_HEAP_KEEPERS_GROUPS_H

#include "heap/keepers/answer.h"

/* Seeds whose keepers are sought together: one sizeable origin's, or those of all the small ones. */
struct group {
    struct origin growth;
    GArray *seeds;
    int64_t origin; /* NO_ORIGIN for the small ones */
    bool has_doubtful_keeper;
    bool has_reason;  /* for having no keeper */
    bool is_searched; /* the budget left room to look for its keepers */
};

/* Handles come first, then the largest. */
GArray *group_seeds(const struct job *job);

#endif
