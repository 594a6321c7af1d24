/* The pools from which CPython serves requests of up to 512 bytes. */
#ifndef MLEAK_HEAP_BLOCKS_PYMALLOC_H
#define MLEAK_HEAP_BLOCKS_PYMALLOC_H

#include "heap/blocks/slabs.h"

struct pools *pools_open(const struct subject *subject, unsigned python_version);
void pools_close(struct pools *pools);

/* The pool around the address, or NULL. Valid until the next call. */
const struct slab *pools_at(struct pools *pools, uintptr_t address);

/* The main interpreter's arenas, as ranges. */
GArray *pools_arenas(struct pools *pools);

bool pools_visit(struct pools *pools, struct visitor visitor);

#endif
