/* All that is known of a process before any pointer is followed. Every walk over it shares this. */
#ifndef MLEAK_HEAP_GRAPH_JOB_H
#define MLEAK_HEAP_GRAPH_JOB_H

#include "common/ownership.h"
#include "cpython/types.h"
#include "heap/blocks/blocks.h"
#include "heap/process/symbols.h"

#include <glib.h>

enum handle_kind { HANDLE_ADDRESS, HANDLE_DESCRIPTOR, HANDLE_THREAD };

/* Blocks or handles that were made in one way. */
struct origin {
    enum handle_kind kind;
    bool is_opaque;       /* its blocks are not to be read */
    bool is_tensors;      /* they are PyTorch's, and so are owned by a tensor's storage */
    bool is_counted;      /* its amounts are numbers of handles, and not bytes */
    bool is_growing;      /* its keepers are wanted */
    bool is_sizeable;     /* and sought for it alone */
    bool is_urgent;       /* and the search goes on until they are found */
    float began, changed; /* when it first held something and when that last changed, on any one clock */
    /* Sums of its seeds, which job_open fills in. */
    double amount, count;
};

/* A block or handle whose origin is known. */
struct seed {
    uintptr_t handle;
    uint64_t size;
    uint32_t weight; /* how many like it this one stands for */
    uint32_t origin;
};

struct job_facts {
    struct memory *memory;
    struct allocator_hints allocator;
    struct cpython_build python; /* read only if there is an `interpreter` */
    uintptr_t interpreter;
    struct own_packages own;
    bool objects_are_in_blocks;      /* and not in pools that cannot be listed */
    uintptr_t python_code, own_code; /* an address in the interpreter, or 0, and one in whatever asks */
    uintptr_t stack_pointer;
    const GArray *stack_pointers; /* of every thread, in place of that one; or NULL */
    GArray *origins, *seeds;
    uint64_t most_bytes, most_ns;
};

struct job {
    struct job_facts facts;
    struct memory *memory;
    struct cpython python;
    struct blocks *blocks;
    struct native_names *names;
    struct origin *origins;
    struct seed *seeds; /* by kind, then by handle */
    size_t origin_count, seed_count, address_seed_count;
    GHashTable *types;
    struct recent_type *recent_types;
    uint64_t started_ns;
    bool malloc_is_too_large; /* its blocks could not be listed in time */
    bool counts_every_block;  /* so graphs also have the leaves that hold no seed */
};

/* Borrows the facts, and sorts their seeds. */
struct job *job_open(const struct job_facts *facts);
void job_close(struct job *job);

/* For a caller that has added to the facts' seeds, which it could not list before the job was open. */
void job_take_seeds(struct job *job);

/* The first of the seeds with this descriptor or thread, or around this address; or NULL. A block that
 * several origins have added to has a seed for each, one after another. */
const struct seed *job_seed(const struct job *job, enum handle_kind kind, uintptr_t handle);

static inline double seed_amount(const struct job *job, const struct seed *seed)
{
    return (job->origins[seed->origin].is_counted ? 1 : (double)seed->size) * seed->weight;
}

/* The type of the live Python object at any address, or NULL if there is none. */
const struct cpython_type *job_type_of(struct job *job, uintptr_t object);

/* The Python object that a block is for, or 0. */
uintptr_t job_object_in(struct job *job, struct block block);

/* From then on the job's memory may read as zeros, so what has just been made from it must be dropped. */
bool job_is_out_of_time(const struct job *job);

/* Whether the reader has used up the part of its time that graphs may have, or has no room for so much more.
 */
bool job_is_over_budget(const struct job *job, uint64_t bytes_to_come);

#endif
