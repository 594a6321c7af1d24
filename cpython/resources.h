#ifndef MLEAK_CPYTHON_RESOURCES_H
#define MLEAK_CPYTHON_RESOURCES_H

#include "cpython/objects.h"

/* threading._active, if `class` is threading.Thread. Otherwise 0. */
uintptr_t cpython_active_threads(const struct cpython *python, uintptr_t class);

#endif
