/* A finding's id, "PLACE-LINE": a hash of what leaks in which function of which file, and one of the line's
 * text. The second is left out when the source is not at hand. No line number, address or folder goes in.
 * Baselines store ids, so the recipe must never change. */
#ifndef MLEAK_GATE_IDENTITY_H
#define MLEAK_GATE_IDENTITY_H

#include "reports/model/report.h"

enum { PLACE_DIGITS = 12, LINE_DIGITS = 8 };

/* For the caller to free. */
char *identify(const struct finding *finding);

/* The same for the line that an earlier release would have blamed. */
char *identify_as_formerly(const struct finding *finding);

bool is_valid_id(const char *id);

/* Pairs each of `ids` with at most one of `others`, and returns an array of the index of each one's partner,
 * or -1. Equal ids pair first. Then an id without a line pairs with any that is left of its place. */
int *pair_ids(GPtrArray *ids, GPtrArray *others);

#endif
