/* Where the ways to an origin's blocks part: the containers and chains that they are the items of. */
#ifndef MLEAK_HEAP_KEEPERS_CONTAINERS_H
#define MLEAK_HEAP_KEEPERS_CONTAINERS_H

#include "heap/keepers/branches.h"

/* Returns their branches. `growth` describes the seeds that the branches lead to. */
GArray *find_containers(const struct branches *branches, const struct origin *growth);

#endif
