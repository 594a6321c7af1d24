#include "heap/graph/job.h"

#include "capture/hash.h"
#include "common/system.h"

#include <stdlib.h>

enum { RECENT_TYPES = 1 << 14, LONGEST_PREHEADER = 32, MOST_SEEDS_OF_A_BLOCK = 64 };

/* The percentage of its time by which the reader ends each stage. The rest is for writing the answer. */
enum stage { LISTING_BLOCKS = 50, WALKING = 75, READING = 90 };

/* Of its memory, likewise: the rest is for what is allocated between two looks. */
enum { PLANNED_PERCENT = 90 };

/* Most words that are tried as types are none, so that is remembered too, but only here. */
struct recent_type {
    uintptr_t address;
    const struct cpython_type *type;
};

static bool read_for_python(void *memory, uintptr_t address, void *into, size_t size)
{
    return memory_read(memory, address, into, size);
}

static int compare_seeds(const void *one, const void *other, void *origins)
{
    const struct seed *a = one, *b = other;
    int kinds =
        (int)((struct origin *)origins)[a->origin].kind - (int)((struct origin *)origins)[b->origin].kind;
    return kinds ? kinds : (a->handle > b->handle) - (a->handle < b->handle);
}

/* Each search for a seed goes through all that share its block. */
static void sort_seeds(GArray *all, struct origin *origins)
{
    g_array_sort_with_data(all, compare_seeds, origins);
    struct seed *seeds = (struct seed *)all->data;
    guint kept = 0;
    for (guint i = 0; i < all->len; i++)
        if (kept < MOST_SEEDS_OF_A_BLOCK ||
            compare_seeds(&seeds[kept - MOST_SEEDS_OF_A_BLOCK], &seeds[i], origins) != 0)
            seeds[kept++] = seeds[i];
    g_array_set_size(all, kept);
}

static uint64_t end_of(const struct job *job, enum stage stage)
{
    return job->started_ns + job->facts.most_ns / 100 * stage;
}

/* With only some of malloc's blocks, a stale pointer could pass for the only one. */
static void open_blocks(struct job *job)
{
    struct allocator_hints hints = job->facts.allocator;
    memory_set_deadline(job->memory, end_of(job, LISTING_BLOCKS));
    job->blocks = blocks_open(job->memory, &hints);
    job->malloc_is_too_large = memory_has_expired(job->memory);
    memory_set_deadline(job->memory, end_of(job, READING));
    if (job->malloc_is_too_large) {
        blocks_close(job->blocks);
        hints.kind = MALLOC_UNKNOWN;
        job->blocks = blocks_open(job->memory, &hints);
    }
}

void job_take_seeds(struct job *job)
{
    sort_seeds(job->facts.seeds, job->origins);
    job->seeds = (struct seed *)job->facts.seeds->data;
    job->seed_count = job->facts.seeds->len;
    job->address_seed_count = 0;
    for (size_t i = 0; i < job->origin_count; i++)
        job->origins[i].amount = job->origins[i].count = 0;
    for (size_t i = 0; i < job->seed_count; i++) {
        struct origin *origin = &job->origins[job->seeds[i].origin];
        origin->amount += seed_amount(job, &job->seeds[i]);
        origin->count += job->seeds[i].weight;
        job->address_seed_count += origin->kind == HANDLE_ADDRESS;
    }
}

struct job *job_open(const struct job_facts *facts)
{
    uint64_t started_ns = time_ns(CLOCK_PROCESS_CPUTIME_ID);
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.facts = *facts,
                        .memory = facts->memory,
                        .python = {{read_for_python, facts->memory}, &job->facts.python},
                        .origins = (struct origin *)facts->origins->data,
                        .origin_count = facts->origins->len,
                        .types = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        .recent_types = g_new0(struct recent_type, RECENT_TYPES),
                        .started_ns = started_ns};
    job_take_seeds(job);
    open_blocks(job);
    job->names = native_names_open(job->memory);
    bool may_have_tensors = memory_maps_file(job->memory, "/libc10.so");
    for (size_t i = 0; i < job->origin_count; i++)
        job->origins[i].is_tensors &= may_have_tensors;
    return job;
}

void job_close(struct job *job)
{
    native_names_close(job->names);
    blocks_close(job->blocks);
    g_hash_table_unref(job->types);
    g_free(job->recent_types);
    g_free(job);
}

const struct seed *job_seed(const struct job *job, enum handle_kind kind, uintptr_t handle)
{
    bool is_address = kind == HANDLE_ADDRESS;
    size_t first = is_address ? 0 : job->address_seed_count, after = first,
           high = is_address ? job->address_seed_count : job->seed_count;
    if (is_address && high && handle < job->seeds[0].handle) /* as most words are */
        return NULL;
    while (after < high) {
        size_t middle = after + (high - after) / 2;
        const struct seed *seed = &job->seeds[middle];
        enum handle_kind its = is_address ? kind : job->origins[seed->origin].kind;
        if (its < kind || (its == kind && seed->handle <= handle))
            after = middle + 1;
        else
            high = middle;
    }
    if (after == first)
        return NULL;
    const struct seed *seed = &job->seeds[after - 1];
    uint64_t size = seed->size;
    while (seed > &job->seeds[first] && seed[-1].handle == seed->handle && is_address)
        size += (--seed)->size;
    bool is_within = handle == seed->handle || (is_address && handle - seed->handle < size);
    return is_within && job->origins[seed->origin].kind == kind ? seed : NULL;
}

static const struct cpython_type *type_at(struct job *job, uintptr_t address)
{
    struct recent_type *recent = &job->recent_types[mleak_mix(0, address) % RECENT_TYPES];
    if (recent->address == address)
        return recent->type;
    struct cpython_type read, *type = g_hash_table_lookup(job->types, (void *)address);
    if (!type && cpython_read_type(&job->python, address, &read)) {
        *(type = g_new(struct cpython_type, 1)) = read;
        g_hash_table_insert(job->types, (void *)address, type);
    }
    *recent = (struct recent_type){address, type};
    return type;
}

const struct cpython_type *job_type_of(struct job *job, uintptr_t object)
{
    if (!job->facts.interpreter || object % sizeof object)
        return NULL;
    const struct cpython_type *type = type_at(job, cpython_type_of(&job->python, object));
    return type && cpython_reference_count(&job->python, object) ? type : NULL;
}

uintptr_t job_object_in(struct job *job, struct block block)
{
    for (size_t offset = 0; offset <= LONGEST_PREHEADER && offset < block.size; offset += 2 * sizeof offset) {
        const struct cpython_type *type = job_type_of(job, block.start + offset);
        if (type && type->preheader == offset)
            return block.start + offset;
    }
    return 0;
}

bool job_is_out_of_time(const struct job *job)
{
    return time_ns(CLOCK_PROCESS_CPUTIME_ID) > end_of(job, READING);
}

bool job_is_over_budget(const struct job *job, uint64_t bytes_to_come)
{
    char status[4096] = "";
    read_small_file("/proc/self/status", status, sizeof status);
    uint64_t resident = 1024 * (uint64_t)MAX(field_after(status, "VmRSS:"), 0);
    return time_ns(CLOCK_PROCESS_CPUTIME_ID) > end_of(job, WALKING) ||
           resident + bytes_to_come > job->facts.most_bytes / 100 * PLANNED_PERCENT;
}
