#ifndef MLEAK_MODEL_TRACE_H
#define MLEAK_MODEL_TRACE_H

#include "reports/model/names.h"

/* A stack, and the line in it that the user should look at. */
struct trace {
    GPtrArray *stack;               /* of struct location, innermost first; may be empty */
    const struct location *culprit; /* or NULL */
    const char *source;             /* its text, or NULL */
    const struct source_file *file; /* which has the lines around it, if there is a `source` */
    /* The culprit of releases that knew less of whose code is whose, or NULL. Baselines have its id. */
    const struct location *former;
    const char *former_source;
};

#endif
