/* Recognises the built-in iterators, in few reads, since each may be a system call. It remembers the
 * addresses of static types, so it serves one process. */
#ifndef MLEAK_CPYTHON_ITERATORS_H
#define MLEAK_CPYTHON_ITERATORS_H

#include "cpython/object_layout.h"

enum cpython_counting {
    CPYTHON_COUNTS_NOTHING,
    CPYTHON_COUNTS_ITSELF,    /* the value is its position */
    CPYTHON_COUNTS_BY_INNER,  /* the value is the address of another iterator */
    CPYTHON_COUNTS_GENERATOR, /* it is one, and the value is the address of its frame */
    CPYTHON_COUNTS_INTEGER,   /* it is no iterator, but an int with that value */
};

/* The object may have been freed. */
enum cpython_counting cpython_read_iterator(const struct cpython *wary, uintptr_t object, int64_t *value);

#endif
