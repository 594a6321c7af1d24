#include "heap/blocks/pymalloc.h"

#include "cpython/pools.h"

#include <string.h>

enum { MOST_ARENAS = 1 << 19, MOST_TABLES = 4 };

struct arena_object {
    uintptr_t address; /* 0 if it has been given back */
    uintptr_t next_pool;
    uint32_t free_count, pool_count;
    uintptr_t free_pools, next, previous;
};

struct pools {
    const struct subject *subject;
    size_t pool_size, alignment;
    struct slab_cache *cache;
    GArray *arenas; /* once they are wanted */
    unsigned tables_left;
};

struct pools *pools_open(const struct subject *subject, unsigned python_version)
{
    struct pools *pools = g_new0(struct pools, 1);
    pools->subject = subject;
    pools->pool_size = python_version >= 310 ? 16384 : 4096;
    pools->alignment = python_version >= 308 ? 16 : 8; /* 3.7 changed to 16 midway */
    pools->cache = slab_cache_new(subject, pools->pool_size, pools->pool_size / pools->alignment);
    return pools;
}

void pools_close(struct pools *pools)
{
    if (!pools)
        return;
    slab_cache_free(pools->cache);
    if (pools->arenas)
        g_array_unref(pools->arenas);
    g_free(pools);
}

/* The header gives the size of its blocks in three ways, which other data hardly will. */
static bool read_header(const struct pools *pools, uintptr_t pool, struct pool_header *header)
{
    if (!is_anonymous(pools->subject, pool, pools->pool_size) ||
        !memory_read(pools->subject->memory, pool, header, sizeof *header))
        return false;
    size_t size = pools->pool_size - header->max_next_offset, steps = (size_t)header->size_index + 1;
    size_t carved = header->next_offset - sizeof *header;
    return size <= LARGEST_POOLED && (size == steps * 16 || size == steps * pools->alignment) &&
           header->next_offset <= pools->pool_size && header->next_offset >= sizeof *header + size &&
           carved % size == 0 && header->in_use <= carved / size &&
           (!header->first_free || header->first_free - pool < pools->pool_size);
}

const struct slab *pools_at(struct pools *pools, uintptr_t address)
{
    uintptr_t pool = align_down(address, pools->pool_size);
    bool is_new;
    struct slab *slab = slab_cache_entry(pools->cache, pool + 1, &is_new);
    struct pool_header header;
    if (is_new && read_header(pools, pool, &header)) {
        slab->start = pool + sizeof header;
        slab->size = (uint32_t)pools->pool_size - header.max_next_offset;
        slab->count = header.in_use ? (header.next_offset - (uint32_t)sizeof header) / slab->size : 0;
        slab_follow_free_list(slab, pools->subject->memory, header.first_free);
    }
    return slab->size ? slab : NULL;
}

/* An arena that is not aligned loses a pool. */
static bool is_arena(const struct pools *pools, const struct arena_object *arena)
{
    size_t size = POOLS_IN_ARENA * pools->pool_size;
    return arena->pool_count == POOLS_IN_ARENA - (arena->address % pools->pool_size != 0) &&
           arena->next_pool - arena->address <= size && is_anonymous(pools->subject, arena->address, size);
}

static bool try_arena_table(G_GNUC_UNUSED uintptr_t variable, uintptr_t table, void *context)
{
    struct pools *pools = context;
    struct memory *memory = pools->subject->memory;
    struct arena_object arena;
    struct pool_header first;
    if (table % WORD || !is_anonymous(pools->subject, table, sizeof arena) ||
        !memory_read(memory, table, &arena, sizeof arena) || !is_arena(pools, &arena) ||
        !read_header(pools, align_up(arena.address, pools->pool_size), &first) || first.arena_index ||
        ranges_at(pools->arenas, arena.address))
        return true;
    /* Later arenas are mostly lower, and adding them first spares moving the others each time. */
    size_t count = 1;
    while (count < MOST_ARENAS && memory_read(memory, table + count * sizeof arena, &arena, sizeof arena) &&
           (arena.address ? is_arena(pools, &arena)
                          : !arena.next || arena.next - table < MOST_ARENAS * sizeof arena))
        count++;
    while (count--) {
        uintptr_t start = memory_word(memory, table + count * sizeof arena);
        if (is_anonymous(pools->subject, start, POOLS_IN_ARENA * pools->pool_size))
            ranges_add(pools->arenas, &(struct range){start, start + POOLS_IN_ARENA * pools->pool_size});
    }
    return --pools->tables_left;
}

static bool is_named_python(const struct image *image)
{
    return strstr(strrchr(image->path, '/'), "/python") || strstr(strrchr(image->path, '/'), "/libpython");
}

static void search_images(struct pools *pools, bool named_python)
{
    GArray *images = pools->subject->images;
    for (guint i = 0; i < images->len && !pools->arenas->len; i++) {
        const struct image *image = &g_array_index(images, struct image, i);
        if (is_named_python(image) == named_python)
            image_visit_words(pools->subject->memory, image, try_arena_table, pools);
    }
}

/* A static variable points to the table of arenas, but has no symbol in most builds. */
GArray *pools_arenas(struct pools *pools)
{
    if (!pools->arenas) {
        pools->arenas = g_array_new(false, false, sizeof(struct range));
        pools->tables_left = MOST_TABLES;
        search_images(pools, true);
        search_images(pools, false);
    }
    return pools->arenas;
}

bool pools_visit(struct pools *pools, struct visitor visitor)
{
    GArray *arenas = pools_arenas(pools);
    for (guint i = 0; i < arenas->len; i++) {
        struct range arena = g_array_index(arenas, struct range, i);
        for (uintptr_t pool = align_up(arena.start, pools->pool_size); pool + pools->pool_size <= arena.end;
             pool += pools->pool_size) {
            const struct slab *slab = pools_at(pools, pool);
            if (slab && !slab_visit(slab, visitor))
                return false;
        }
    }
    return true;
}
