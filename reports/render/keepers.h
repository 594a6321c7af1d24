/* What every format says of keepers, as plain text. */
#ifndef MLEAK_RENDER_KEEPERS_H
#define MLEAK_RENDER_KEEPERS_H

#include "reports/render/words.h"

/* For one that has no name: "a temporary in train()". */
void put_nameless(GString *out, const struct keeper *keeper);

/* "`total` in train()" */
void put_keeper(GString *out, const struct keeper *keeper);

/* The same, and ", a list of 1,200 items" or ", through an autograd graph of 750 steps". */
void put_keeper_in_full(GString *out, const struct keeper *keeper);

/* How a step is reached: "trainer", ".history", "an item". Nothing for a pointer. */
void put_step_name(GString *out, const struct path_step *step);

/* What it reaches: "list", "AddBackward0 x 750". It may be nothing. */
void put_step_type(GString *out, const struct path_step *step);

/* "trainer (Trainer) > .history (list) > an item (bytes)", with the middle of a long one left out. */
void put_path(GString *out, const struct seen_keeper *keeper);

void put_share(GString *out, double share);

/* A sentence or two. The finding's advice follows where there is some. */
void put_no_keeper(GString *out, const struct no_keeper *no_keeper);

#endif
