/* Matches the patterns of model/mechanisms.h. */
#ifndef MLEAK_ANALYSIS_PATTERNS_H
#define MLEAK_ANALYSIS_PATTERNS_H

#include "reports/model/mechanisms.h"
#include "reports/symbols/symbols.h"

/* `text` may be NULL. */
bool fits_pattern(const char *pattern, const char *text);

bool step_fits(const struct step_pattern *pattern, const struct path_step *step);

/* Remembers its answer for each frame, as a finding's stacks share most of theirs. */
struct frame_search {
    struct symbols *symbols;
    const struct frame_pattern *patterns;
    GHashTable *answers;
};

struct frame_search frame_search_new(struct symbols *symbols, const struct frame_pattern *patterns);
void frame_search_clear(struct frame_search *search);

bool stack_fits(struct frame_search *search, const struct stack *stack);

/* Whether it has a frame in one of the patterns' places, whatever the function. */
bool stack_enters(const struct frame_pattern *patterns, const struct stack *stack);

#endif
