/* The blocks that a process's allocators have handed out: malloc's, and those of Python's small-object pools.
 */
#ifndef MLEAK_HEAP_BLOCKS_BLOCKS_H
#define MLEAK_HEAP_BLOCKS_BLOCKS_H

#include "heap/process/memory.h"

enum malloc_kind { MALLOC_GLIBC, MALLOC_JEMALLOC, MALLOC_TCMALLOC, MALLOC_UNKNOWN };

/* What the process knows of its allocators. */
struct allocator_hints {
    enum malloc_kind kind;
    uintptr_t code;            /* an address in the code of its malloc */
    uintptr_t cache_mark;      /* the word with which glibc marks a chunk in a thread's cache, or 0 */
    const uintptr_t *examples; /* some blocks that malloc has handed out, and that are still in use */
    size_t example_count;
    bool examples_are_guesses; /* so most may be something else. Not for glibc, which needs none */
    unsigned python_version;   /* 312 for 3.12; 0 if it has no pymalloc pools */
};

struct block {
    uintptr_t start; /* as malloc returned it */
    size_t size;     /* all that may be used */
};

struct blocks;

/* Never NULL. Takes at most a sixty-fourth of the heap's size. */
struct blocks *blocks_open(struct memory *memory, const struct allocator_hints *hints);
void blocks_close(struct blocks *blocks);

/* False if malloc's blocks cannot be found, and so only Python's pools are known. */
bool blocks_know_malloc(const struct blocks *blocks);

/* Whether some of malloc's headers made no sense, as when a thread is stopped while it writes them. */
bool blocks_are_torn(const struct blocks *blocks);

/* Appends the large stretches that malloc is known to have free, as ranges. */
void blocks_list_holes(const struct blocks *blocks, GArray *ranges);

/* Finds the block around any word. Returns false for one that is free, as far as its allocator shows that. */
bool blocks_find(struct blocks *blocks, uintptr_t address, struct block *block);

/* Visits each block in use until `visit` returns false. */
void blocks_visit(struct blocks *blocks, bool (*visit)(struct block, void *), void *context);

/* The same without Python's pools. */
void blocks_visit_malloc(struct blocks *blocks, bool (*visit)(struct block, void *), void *context);

#endif
