#include "heap/graph/job.h"

#include "capture/hash.h"
#include "common/system.h"

#include <stdlib.h>

enum { RECENT_TYPES = 1 << 14, LONGEST_PREHEADER = 32 };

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

struct job *job_open(const struct job_facts *facts)
{
    struct job *job = g_new(struct job, 1);
    *job = (struct job){.facts = *facts,
                        .memory = facts->memory,
                        .python = {{read_for_python, facts->memory}, &job->facts.python},
                        .origins = (struct origin *)facts->origins->data,
                        .seeds = (struct seed *)facts->seeds->data,
                        .origin_count = facts->origins->len,
                        .seed_count = facts->seeds->len,
                        .types = g_hash_table_new_full(NULL, NULL, NULL, g_free),
                        .recent_types = g_new0(struct recent_type, RECENT_TYPES),
                        .started_ns = time_ns(CLOCK_PROCESS_CPUTIME_ID)};
    job->blocks = blocks_open(job->memory, &facts->allocator);
    job->names = native_names_open(job->memory);
    g_array_sort_with_data(facts->seeds, compare_seeds, job->origins);
    for (size_t i = 0; i < job->seed_count; i++) {
        struct origin *origin = &job->origins[job->seeds[i].origin];
        origin->amount += seed_amount(job, &job->seeds[i]);
        origin->count += job->seeds[i].weight;
        job->address_seed_count += origin->kind == HANDLE_ADDRESS;
    }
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
    return time_ns(CLOCK_PROCESS_CPUTIME_ID) - job->started_ns > job->facts.most_ns;
}

bool job_is_over_budget(const struct job *job)
{
    /* What is made from a graph needs nearly as much again, and some time. */
    char status[4096] = "";
    read_small_file("/proc/self/status", status, sizeof status);
    return time_ns(CLOCK_PROCESS_CPUTIME_ID) - job->started_ns > job->facts.most_ns / 4 * 3 ||
           1024 * field_after(status, "VmRSS:") > (int64_t)(job->facts.most_bytes / 5 * 3);
}
