/* How much of each origin a keeper holds. */
#ifndef MLEAK_HEAP_KEEPERS_SHARES_H
#define MLEAK_HEAP_KEEPERS_SHARES_H

#include "heap/keepers/answer.h"
#include "heap/keepers/branches.h"

/* Gives each seed to the nearest keeper above it. `keepers` maps nodes to those that have no holdings yet. */
void share_out(struct branches *branches, GHashTable *keepers);

/* A tree gives a block to one keeper alone. This asks of those that compete what each would hold without the
 * others, and takes an origin away from one that has only a part of what another has. `reached` is by origin.
 * Returns false if the budget ran out, and so only what is beyond doubt has been left. */
bool settle_rivals(struct job *job, const GPtrArray *keepers, const double *reached);

/* The addresses of the keepers and their containers, as a set. */
GHashTable *places_of(const GPtrArray *keepers, const struct heap_keeper *but);

double amount_held(const struct heap_keeper *keeper, uint32_t origin);

#endif
