/* Shortens a stack to the frames that tell its story. */
#ifndef MLEAK_RENDER_OUTLINE_H
#define MLEAK_RENDER_OUTLINE_H

#include "reports/model/names.h"

struct outline_row {
    const struct location *location;
    bool after_gap; /* frames other than glue were left out before it */
};

/* Of the `count` innermost locations of a stack, outermost first. The caller frees the array of rows. */
GArray *outline_stack(GPtrArray *stack, guint count);

#endif
