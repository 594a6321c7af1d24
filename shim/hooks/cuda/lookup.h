/* Gives wrappers to programs that find the driver's functions at run time. */
#ifndef MLEAK_HOOKS_CUDA_LOOKUP_H
#define MLEAK_HOOKS_CUDA_LOOKUP_H

#include "shim/hooks/cuda/call.h"

bool cuda_is_wrapped(const struct driver_table *table, const char *symbol);

/* Whether a real driver that has this symbol is loaded. */
bool cuda_has_symbol(const char *symbol);

/* What dlsym should return in place of `function`. */
void *cuda_wrap_symbol(const struct driver_table *table, const char *symbol, void *function);

/* After cuGetProcAddress has succeeded: may replace its answer. */
void cuda_looked_up(const struct driver_table *table, const struct call *call, const char *name,
                    void **function, int version, uint64_t flags);

#endif
