/* Why growth that is no leak is none. `tallest` is the episode's site that held most. */
#ifndef MLEAK_ANALYSIS_REASONS_H
#define MLEAK_ANALYSIS_REASONS_H

#include "reports/analysis/endings.h"

/* Never `bounded`, which takes a keeper. */
enum accumulation_reason reason_for(const struct judge *judge, const struct episode *episode,
                                    const struct site *tallest);

bool came_at_once(const struct judge *judge, const struct episode *episode, const struct site *tallest);

unsigned count_rises(const struct episode *episode);

/* The site's peak, as epochs may be too long to show all that a loop gathered and let go of. 0 for a few
 * blocks, and within training, where that is a step's own working memory. */
double hidden_peak(const struct site *site, bool by_count);

#endif
