/* Random damage to an image, where the reader will come upon it. */
#ifndef MLEAK_TESTS_HEAP_FUZZ_DAMAGE_H
#define MLEAK_TESTS_HEAP_FUZZ_DAMAGE_H

#include "tests/heap/fuzz/image.h"

#include <glib.h>

enum phase { PHASE_REQUEST, PHASE_BLOCKS, PHASE_SEARCH, PHASE_COUNT };

struct damage {
    char *maps; /* with holes */
    GArray *originals;
};

/* `reads` has, for each phase, the addresses of the words that were read from the whole image, in order. */
struct damage damage_do(const struct image *image, GArray *const reads[PHASE_COUNT], guint32 seed);
void damage_undo(const struct image *image, struct damage *damage);

#endif
