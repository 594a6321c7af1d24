/* What every format says of accumulations, as plain text. */
#ifndef MLEAK_RENDER_ACCUMULATIONS_H
#define MLEAK_RENDER_ACCUMULATIONS_H

#include "reports/render/words.h"

/* Why it is no leak, and what the gate makes of it: "It is bounded at 3,000 items: 180 MiB when full." */
void put_reason(GString *out, const struct report *report, const struct finding *accumulation);

/* "120 MiB, kept by `replay` at train.py:12 in main. ", and the reason. */
void put_accumulation(GString *out, const struct report *report, const struct finding *accumulation);

/* Those that fail the gate come first, so that no short list leaves them out. The caller frees the array. */
GPtrArray *accumulations_in_order(const struct report *report);

#endif
