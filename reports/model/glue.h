/* Code that is left out when a stack is shown to a person. Unlike plumbing (symbols/plumbing.c), it has no
 * bearing on groups, culprits or ids, so its tables are free to change. */
#ifndef MLEAK_MODEL_GLUE_H
#define MLEAK_MODEL_GLUE_H

#include "reports/model/trace.h"

/* Plumbing, a decorator, or the insides of a container or of Rust's runtime. */
bool is_glue(const struct location *location);

/* Whether the native code beneath this frame only finds memory. */
bool is_allocators_entry(const struct location *location);

/* Whether a function's name, in lower case, suggests that it keeps what is made beneath it. */
bool suggests_keeping(const char *name);

/* The culprit, or if that is glue in native code, the nearest caller that is not. */
const struct location *shown_culprit(const struct trace *trace);

#endif
