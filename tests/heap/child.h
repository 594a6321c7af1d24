/* A process to read. It prints lines of a name, an address and a size, in hexadecimal. After one named
 * "ready", it stays still until its input ends. */
#ifndef MLEAK_TESTS_HEAP_CHILD_H
#define MLEAK_TESTS_HEAP_CHILD_H

#include "heap/blocks/blocks.h"

#include <glib.h>

struct child {
    GPid pid;
    int input;
    GHashTable *lists; /* of blocks, by name */
    int fd;            /* of its memory, or of the copy */
    char *maps;
    struct memory *memory;
};

/* Both lists end with NULL. Settings are NAME=VALUE. */
struct child *child_start(const char *const *arguments, const char *const *settings);
void child_end(struct child *child);

/* tests/heap/programs/allocates.c. Skips the test if the library cannot be preloaded. */
struct child *child_start_allocating(const char *library, const char *setting, const char *argument);

/* tests/heap/programs/pools.py. Skips the test if scripts/test has not installed that version. */
struct child *child_start_python(const char *version);

/* The blocks in the lines of that name. */
const struct block *child_list(struct child *child, const char *name, size_t *count);
struct block child_item(struct child *child, const char *name);

/* Takes every `step`th block in use as an example, or none if it is 0. */
struct blocks *child_blocks(struct child *child, enum malloc_kind kind, size_t step);

/* From here on, reads go to a copy of its memory, which child_write changes. */
void child_copy(struct child *child);
void child_write(struct child *child, uintptr_t address, uintptr_t word);
void child_drop_cache(struct child *child);

/* Each is found from its first, middle and last byte. */
void assert_all_found(struct blocks *blocks, struct child *child, const char *name);

/* Each is visited once, and so is nothing that overlaps another, or that blocks_find does not know. */
void assert_all_visited(struct blocks *blocks, struct child *child, const char *name);

size_t count_found(struct blocks *blocks, struct child *child, const char *name);

#endif
