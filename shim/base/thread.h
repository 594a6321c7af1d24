/* The shim's only thread-local storage. It is initial-exec, so using it never allocates, and it is a few
 * words, so threads with the smallest stacks still start. */
#ifndef MLEAK_BASE_THREAD_H
#define MLEAK_BASE_THREAD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define EXPORT __attribute__((visibility("default")))
#define SLOW_PATH __attribute__((noinline))
/* On a cache line of its own, beside the others of its kind. */
#define FAST_PATH __attribute__((hot, aligned(64)))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define CALLER __builtin_return_address(0)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

struct thread_state {
    int64_t countdown;               /* bytes until the sampler next looks at a small block */
    size_t small_below;              /* blocks of this size or more are always looked at */
    size_t size_of_new;              /* that an allocator's own operator is serving; see new_delete.c */
    uintptr_t stack_low, stack_high; /* the part of this stack that is known to be readable */
    const void *graph_task;          /* the backward pass that it is working on; see sites/passes.h */
    const char *segment_taker;       /* the pool within whose allocator it is, if that is sure to return */
    uint32_t interval;               /* the mean from which `countdown` was drawn */
    int saved_errno;
    uint8_t last_walk;      /* 1 + the number of the one that it uses; 0 before its first stack */
    uint8_t crowding;       /* rises when it finds a lock held, and falls with each use of one */
    uint8_t refilling_pool; /* the id of a pinned pool that may be asking the driver for more, or 0 */
    bool busy;              /* in the tracker: hooks pass calls through */
    bool in_allocator;      /* in an allocator whose result is recorded by an outer hook */
    bool starting;          /* in the shim's constructor */
    bool in_driver;         /* within a CUDA call that an outer wrapper records */
    bool in_libunwind;
    bool forking;
    bool is_main;
    bool has_counted_pass; /* that it is preparing; see hooks/autograd.c */
    bool in_store;         /* allocating a block that is not to be sampled; see snapshot/stores.h */
};

extern __thread struct thread_state this_thread __attribute__((tls_model("initial-exec")));

#endif
