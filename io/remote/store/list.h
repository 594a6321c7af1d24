/* Listing keys, a page at a time. */
#ifndef MLEAK_IO_REMOTE_LIST_H
#define MLEAK_IO_REMOTE_LIST_H

#include "io/remote/store/location.h"
#include "io/remote/store/pages.h"

enum depth {
    LIST_ONE,      /* just enough to tell whether there is any key */
    LIST_CHILDREN, /* deeper keys are rolled up into common prefixes */
    LIST_ALL,
};

/* Replaces the page with the next, which may be empty though more follow. */
mleak_io_code page_next(struct page *page, const struct location *at, const char *prefix, enum depth depth,
                        struct mleak_io_error *error);

#endif
