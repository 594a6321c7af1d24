/* Many small objects that are freed together. */
#ifndef MLEAK_SUPPORT_ARENA_H
#define MLEAK_SUPPORT_ARENA_H

#include <glib.h>

/* It starts as all zeros. */
struct arena {
    GSList *chunks;
    char *next;
    size_t room;
};

/* Zeroed, aligned to 8 bytes, and never NULL. */
void *arena_allocate(struct arena *arena, size_t size);
void arena_clear(struct arena *arena);

#endif
