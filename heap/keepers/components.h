/* The strongly connected components of a directed graph, which are its cycles. */
#ifndef MLEAK_HEAP_KEEPERS_COMPONENTS_H
#define MLEAK_HEAP_KEEPERS_COMPONENTS_H

#include <stdint.h>

/* Vertex N points to `links[starts[N]]` and on, up to `starts[N + 1]`. Returns a number for each vertex,
 * equal for those of one component. The caller frees it. */
uint32_t *find_components(uint32_t count, const uint32_t *starts, const uint32_t *links);

#endif
