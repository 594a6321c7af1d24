#ifndef MLEAK_TESTS_MODEL_INVARIANTS_H
#define MLEAK_TESTS_MODEL_INVARIANTS_H

#include <mleak/alloc.h>

/* Checks every record of a GPU's only heap against the others, its statistics and the driver. */
void check_invariants(mleak_heap *heap);

#endif
