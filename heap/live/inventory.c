#include "heap/live/inventory.h"

#include "capture/hash.h"
#include "heap/blocks/bitmap.h"
#include "heap/live/gpu_tensors.h"
#include "heap/live/procfs.h"
#include "heap/live/threads.h"

enum {
    GRAIN = 8, /* no allocator puts blocks closer */
    BITMAP_SPAN = 256 << 10,
    LARGE_BLOCK = 2048,
    MOST_SEEDS = 1 << 19, /* of the new blocks, and as many of the old */
    SEEDS_OF_A_KEEPER = 32,
    MOST_EXAMPLES = 2
};

GArray *live_origins(void)
{
    GArray *origins = g_array_new(false, false, sizeof(struct origin));
    for (uint32_t number = 0; number < 2 * LIVE_RESOURCES; number++) {
        enum mleak_resource resource = origin_resource(number);
        struct origin origin = {.kind = resource == MLEAK_FD       ? HANDLE_DESCRIPTOR
                                        : resource == MLEAK_THREAD ? HANDLE_THREAD
                                                                   : HANDLE_ADDRESS,
                                .is_opaque = resource == MLEAK_MAPPING || resource == MLEAK_GPU,
                                .is_tensors = resource == MLEAK_GPU,
                                .is_counted = resource == MLEAK_FD || resource == MLEAK_THREAD,
                                .is_growing = true};
        g_array_append_val(origins, origin);
    }
    return origins;
}

static uint64_t *bitmap_at(const struct inventory *inventory, uintptr_t address)
{
    return g_hash_table_lookup(inventory->bitmaps, GSIZE_TO_POINTER(address / BITMAP_SPAN));
}

static size_t bit_of(uintptr_t address)
{
    return address % BITMAP_SPAN / GRAIN;
}

bool inventory_has(const struct inventory *inventory, struct block block)
{
    if (block.size >= LARGE_BLOCK)
        return GPOINTER_TO_SIZE(g_hash_table_lookup(inventory->sizes, (void *)block.start)) == block.size;
    const uint64_t *bitmap = bitmap_at(inventory, block.start);
    return bitmap && bitmap_get(bitmap, bit_of(block.start));
}

struct listing {
    struct inventory *inventory;
    const struct inventory *earlier;
    /* Neighbours come one after another, and the process waits for every look-up. */
    uintptr_t span;
    uint64_t *bitmap;
    const uint64_t *earlier_bitmap;
};

static void move_to(struct listing *listing, uintptr_t address)
{
    listing->span = address / BITMAP_SPAN;
    listing->earlier_bitmap = listing->earlier ? bitmap_at(listing->earlier, address) : NULL;
    listing->bitmap = bitmap_at(listing->inventory, address);
    if (!listing->bitmap)
        g_hash_table_insert(listing->inventory->bitmaps, GSIZE_TO_POINTER(listing->span),
                            listing->bitmap = g_malloc0(bitmap_bytes(BITMAP_SPAN / GRAIN)));
}

static bool list_block(struct block block, void *context)
{
    struct listing *listing = context;
    struct inventory *inventory = listing->inventory;
    bool is_old;
    if (block.size >= LARGE_BLOCK) {
        g_hash_table_insert(inventory->sizes, (void *)block.start, GSIZE_TO_POINTER(block.size));
        is_old = listing->earlier && inventory_has(listing->earlier, block);
    } else {
        if (!listing->bitmap || listing->span != block.start / BITMAP_SPAN)
            move_to(listing, block.start);
        bitmap_set(listing->bitmap, bit_of(block.start));
        is_old = listing->earlier_bitmap && bitmap_get(listing->earlier_bitmap, bit_of(block.start));
    }
    inventory->total.of[MLEAK_HEAP] += (double)block.size;
    if (listing->earlier && !is_old)
        inventory->added.of[MLEAK_HEAP] += (double)block.size;
    return true;
}

/* Takes the label, which is equal for one handle in every snapshot. Returns whether it is new. */
static bool list_handle(const struct listing *listing, enum mleak_resource resource, struct seed seed,
                        char *label)
{
    struct inventory *inventory = listing->inventory;
    bool is_new = listing->earlier && !g_hash_table_contains(listing->earlier->labels, label);
    if (!g_hash_table_add(inventory->labels, label))
        return false;
    seed.weight = 1;
    seed.origin = origin_for(resource, is_new);
    g_array_append_val(inventory->handles, seed);
    inventory->total.of[resource] += (double)seed.size;
    inventory->added.of[resource] += is_new ? (double)seed.size : 0;
    return is_new;
}

static void list_descriptors(const struct listing *listing, int pid)
{
    g_autoptr(GArray) numbers = proc_list(pid, "fd");
    for (guint i = 0; i < numbers->len; i++) {
        int fd = g_array_index(numbers, int, i);
        g_autofree char *link = g_strdup_printf("/proc/%d/fd/%d", pid, fd),
                        *target = g_file_read_link(link, NULL);
        if (target &&
            list_handle(listing, MLEAK_FD, (struct seed){(uintptr_t)fd, .size = 1},
                        g_strdup_printf("fd %d %s", fd, target)) &&
            listing->inventory->examples->len < MOST_EXAMPLES)
            g_ptr_array_add(listing->inventory->examples, g_steal_pointer(&target));
    }
}

/* A mapped file that is only read is no use of memory, and a driver's mappings are not the program's. */
static bool is_shared_memory(const struct region *region)
{
    return region->shared && region->writable &&
           (g_str_has_prefix(region->path, "/dev/shm/") || g_str_has_prefix(region->path, "/dev/zero") ||
            g_str_has_prefix(region->path, "/memfd:") || g_str_has_prefix(region->path, "/SYSV"));
}

static void list_mappings(const struct listing *listing, const struct memory *memory)
{
    size_t count;
    const struct region *regions = memory_regions(memory, &count);
    for (const struct region *region = regions; region < regions + count; region++)
        if (is_shared_memory(region))
            list_handle(listing, MLEAK_MAPPING,
                        (struct seed){region->start, .size = region->end - region->start},
                        g_strdup_printf("mapping %zx %zx %s", region->start, region->end, region->path));
}

static void list_tensors(const struct listing *listing, struct job *job)
{
    g_autoptr(GArray) tensors = list_gpu_tensors(job);
    for (guint i = 0; i < tensors->len; i++) {
        struct block data = g_array_index(tensors, struct block, i);
        list_handle(listing, MLEAK_GPU, (struct seed){data.start, .size = data.size},
                    g_strdup_printf("tensor %zx %zx", data.start, data.size));
    }
}

struct inventory *inventory_take(struct job *job, int pid, const GArray *threads,
                                 const struct inventory *earlier)
{
    struct inventory *inventory = g_new(struct inventory, 1);
    *inventory = (struct inventory){.handles = g_array_new(false, false, sizeof(struct seed)),
                                    .examples = g_ptr_array_new_with_free_func(g_free),
                                    .labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
                                    .bitmaps = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                                    .sizes = g_hash_table_new(NULL, NULL)};
    struct listing listing = {inventory, .earlier = earlier};
    blocks_visit(job->blocks, list_block, &listing);
    list_descriptors(&listing, pid);
    list_mappings(&listing, job->memory);
    list_tensors(&listing, job);
    for (guint i = 0; i < threads->len; i++) {
        const struct live_thread *thread = &g_array_index(threads, struct live_thread, i);
        list_handle(&listing, MLEAK_THREAD,
                    (struct seed){thread->ident ? thread->ident : (uintptr_t)thread->tid, .size = 1},
                    g_strdup_printf("thread %d", thread->tid));
    }
    return inventory;
}

void inventory_free(struct inventory *inventory)
{
    g_array_unref(inventory->handles);
    g_ptr_array_unref(inventory->examples);
    g_hash_table_unref(inventory->labels);
    g_hash_table_unref(inventory->bitmaps);
    g_hash_table_unref(inventory->sizes);
    g_free(inventory);
}

struct seeding {
    const struct inventory *earlier;
    GArray *seeds;
    double new_spacing, old_spacing; /* in bytes: about one seed is taken in so many */
};

static bool seed_block(struct block block, void *context)
{
    const struct seeding *seeding = context;
    bool is_new = !inventory_has(seeding->earlier, block);
    double spacing = is_new ? seeding->new_spacing : seeding->old_spacing;
    uint32_t weight = (uint32_t)CLAMP(spacing / (double)block.size, 1, UINT32_MAX);
    struct seed seed = {block.start, block.size, weight, origin_for(MLEAK_HEAP, is_new)};
    if ((mleak_mix(0, block.start) >> 32) % weight == 0)
        g_array_append_val(seeding->seeds, seed);
    return true;
}

void inventory_seed(const struct inventory *inventory, const struct inventory *earlier, double least,
                    struct job *job)
{
    struct seeding seeding = {earlier, job->facts.seeds, inventory->added.of[MLEAK_HEAP] / MOST_SEEDS,
                              MAX(inventory->total.of[MLEAK_HEAP] / MOST_SEEDS, least / SEEDS_OF_A_KEEPER)};
    blocks_visit(job->blocks, seed_block, &seeding);
    g_array_append_vals(job->facts.seeds, inventory->handles->data, inventory->handles->len);
    job_take_seeds(job);
}
