/* Listing keys, a page at a time. */
#ifndef MLEAK_IO_REMOTE_PAGES_H
#define MLEAK_IO_REMOTE_PAGES_H

#include "io/remote/store/location.h"

struct page_entry {
    char *key; /* a common prefix ends in its slash */
    uint64_t size;
};

/* Start with a zeroed one. */
struct page {
    struct page_entry *entries;
    size_t count, capacity;
    struct text token;
    bool has_more;
};

enum depth {
    LIST_ONE,      /* just enough to tell whether there is any key */
    LIST_CHILDREN, /* deeper keys are rolled up into common prefixes */
    LIST_ALL,
};

/* Replaces the page with the next, which may be empty though more follow. */
mleak_io_code page_next(struct page *page, const struct location *at, const char *prefix, enum depth depth,
                        struct mleak_io_error *error);
void page_free(struct page *page);

/* False if the reply is malformed, or names a key that does not start with `prefix`. */
bool page_read(struct page *page, const struct text *body, const char *prefix);

#endif
