/* Types, and what every object says of itself. CPython 3.9 and later.
 *
 * This and references.h and roots.h are for a reader of another process. Any address may be given to them,
 * and the memory may be torn: each does a bounded amount of work, and none allocates. */
#ifndef MLEAK_CPYTHON_TYPES_H
#define MLEAK_CPYTHON_TYPES_H

#include "cpython/objects.h"

enum { CPYTHON_FIRST_WITH_KEEPERS = 309, CPYTHON_NAME_SIZE = 96 };

/* The built-in type whose layout an object begins with. A subclass has its base's kind. */
enum cpython_kind {
    CPYTHON_OTHER, /* an instance of a class, or of a C type whose fields are not known */
    CPYTHON_LEAF,  /* int, float, str, bytes, code and the like */
    CPYTHON_LIST,
    CPYTHON_TUPLE,
    CPYTHON_DICT,
    CPYTHON_SET,
    CPYTHON_DEQUE,
    CPYTHON_TYPE,
    CPYTHON_MODULE,
    CPYTHON_FUNCTION,
    CPYTHON_CELL,
    CPYTHON_FRAME,
    CPYTHON_GENERATOR, /* also coroutines and asynchronous generators */
    CPYTHON_WEAK_REFERENCE,
    CPYTHON_LRU_CACHE,
    CPYTHON_NUMPY_ARRAY,
    CPYTHON_THREAD_LOCAL /* has a dict of attributes for each thread, in a dict */
};

enum { CPYTHON_KEPT_MEMBERS = 24, CPYTHON_MAPPED_WORDS = 256 };

/* What is worked out once for a type, so that its instances are quick to visit. Private to this folder. */
struct cpython_shape {
    const struct cpython_known_type *known; /* the nearest base that has a row in known_types.c */
    uint64_t flags;
    uintptr_t shared_keys;
    uintptr_t active_threads; /* for a subclass of threading.Thread, the dict of those that run */
    uintptr_t last_base;      /* members are taken from the bases below this one */
    uint32_t basic_size, item_size;
    int32_t dict_offset;
    uint32_t extent;       /* in words, to the last member or field */
    uint32_t member_count; /* may be more than are kept here */
    uint32_t member_offsets[CPYTHON_KEPT_MEMBERS];
    uintptr_t member_names[CPYTHON_KEPT_MEMBERS];
    uint32_t first_unknown, last_unknown;          /* in words; both 0 if every field is known */
    uint64_t explained[CPYTHON_MAPPED_WORDS / 64]; /* a bit for each word between them that is known */
};

struct cpython_type {
    uintptr_t address;
    enum cpython_kind kind;
    bool is_collected;            /* the garbage collector can see its instances' references */
    bool refers_to_nothing;       /* its instances have no references and no stores */
    uint32_t preheader;           /* how far into its block an instance begins */
    char name[CPYTHON_NAME_SIZE]; /* as `type(x).__qualname__` gives it */
    struct cpython_shape shape;
};

/* Returns false if there is no type at that address. Slow enough that callers keep the result. */
bool cpython_read_type(const struct cpython *python, uintptr_t address, struct cpython_type *type);

/* Returns 0 if the count shows that the object has been freed, and UINT32_MAX for an immortal one. */
uint32_t cpython_reference_count(const struct cpython *python, uintptr_t object);

/* A container's len(), or -1. An lru_cache has its dict's, and a NumPy array of objects its size. */
int64_t cpython_item_count(const struct cpython *python, uintptr_t object, const struct cpython_type *type);

/* The most items that it will ever hold (a deque's maxlen, an lru_cache's maxsize), or -1. */
int64_t cpython_item_bound(const struct cpython *python, uintptr_t object, const struct cpython_type *type);

/* The `maxsize` of one of the standard library's queues, or -1. */
int64_t cpython_queue_bound(const struct cpython *python, uintptr_t object, const struct cpython_type *type);

struct cpython_array {
    double bytes;   /* its nbytes */
    uintptr_t base; /* the object whose memory it shows, or 0 */
};

/* Of an object of the kind CPYTHON_NUMPY_ARRAY. */
struct cpython_array cpython_read_array(const struct cpython *python, uintptr_t object);

/* The descriptor that a file, socket, epoll or mmap object owns, or -1. */
int cpython_descriptor(const struct cpython *python, uintptr_t object, const struct cpython_type *type);

/* The pthread_t of a threading.Thread that has started and not yet ended, or 0. */
uintptr_t cpython_thread_handle(const struct cpython *python, uintptr_t object,
                                const struct cpython_type *type);

#endif
