/* Listing keys, a page at a time. */
#ifndef MLEAK_IO_REMOTE_LIST_H
#define MLEAK_IO_REMOTE_LIST_H

#include "io/remote/http/request.h"
#include "io/remote/store/location.h"
#include "io/remote/store/pages.h"

enum depth {
    LIST_ONE,      /* just enough to tell whether there is any key */
    LIST_CHILDREN, /* deeper keys are rolled up into common prefixes */
    LIST_ALL,
};

struct page_query {
    struct page *page;
    const struct location *at;
    const char *prefix;
    const char *after; /* optional: the first page starts after this key */
    enum depth depth;
};

/*
 * Replaces each page with the next, which may be empty though more follow. The requests run side by side, and
 * with `alongside` too, which may be NULL.
 */
mleak_io_code pages_next(const struct page_query *queries, size_t count, struct request *alongside,
                         struct mleak_io_error *error);
mleak_io_code page_next(struct page *page, const struct location *at, const char *prefix, enum depth depth,
                        struct mleak_io_error *error);

#endif
