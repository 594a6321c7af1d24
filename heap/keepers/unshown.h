/* How much of what a keeper has would be freed if its views were copies. */
#ifndef MLEAK_HEAP_KEEPERS_UNSHOWN_H
#define MLEAK_HEAP_KEEPERS_UNSHOWN_H

#include "heap/keepers/branches.h"

/* `keepers` maps nodes to heap_keepers, and `owners` has one of those nodes, or 0, for each branch. */
void measure_unshown(const struct branches *branches, const uint32_t *owners, GHashTable *keepers);

#endif
