/* What keeps a keeper from being named. A wrong one is worse than none. */
#ifndef MLEAK_HEAP_KEEPERS_DOUBTS_H
#define MLEAK_HEAP_KEEPERS_DOUBTS_H

#include "heap/keepers/answer.h"
#include "heap/keepers/branches.h"

/* For one whose path and line have been sought. `growth` describes the seeds that the branches lead to. */
bool is_doubtful(const struct branches *branches, uint32_t container, const struct origin *growth,
                 const struct heap_keeper *keeper);

/* For a walk that went around the first keeper, with which any stale pointer would lead to its blocks. */
bool is_second_keeper(const struct branches *branches, uint32_t container, const struct origin *growth);

#endif
