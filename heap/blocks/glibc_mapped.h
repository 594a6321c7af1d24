/* The large chunks that glibc maps one by one. Nothing lists them, and the kernel joins their regions with
 * those of stacks, Python's arenas and other mappings. */
#ifndef MLEAK_HEAP_BLOCKS_GLIBC_MAPPED_H
#define MLEAK_HEAP_BLOCKS_GLIBC_MAPPED_H

#include "heap/blocks/reader.h"

struct mapped_chunks;

/* `heaps` are ranges in which there are none. */
struct mapped_chunks *mapped_chunks_open(const struct subject *subject, GArray *heaps);
void mapped_chunks_close(struct mapped_chunks *mapped);

/* A chunk just above a large mapping of another kind may be unknown until a word points near its start. */
bool mapped_chunks_find(struct mapped_chunks *mapped, uintptr_t address, struct block *block);
bool mapped_chunks_visit(struct mapped_chunks *mapped, struct visitor visitor);

#endif
