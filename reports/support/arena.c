#include "reports/support/arena.h"

enum { ALIGNMENT = 8 };

/* ASan can guard an object only if that is a block of its own. GCC and Clang tell of it in different ways. */
#ifndef __has_feature
#define __has_feature(feature) 0
#endif
#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
enum { CHUNK_SIZE = 0 };
#else
enum { CHUNK_SIZE = 64 << 10 };
#endif

void *arena_allocate(struct arena *arena, size_t size)
{
    size = (MAX(size, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (size > arena->room) {
        arena->room = MAX(size, CHUNK_SIZE);
        arena->next = g_malloc0(arena->room);
        arena->chunks = g_slist_prepend(arena->chunks, arena->next);
    }
    void *object = arena->next;
    arena->next += size;
    arena->room -= size;
    return object;
}

void arena_clear(struct arena *arena)
{
    g_slist_free_full(arena->chunks, g_free);
    *arena = (struct arena){0};
}
