/* One page of a listing, and how it is parsed. */
#ifndef MLEAK_IO_REMOTE_PAGES_H
#define MLEAK_IO_REMOTE_PAGES_H

#include "io/remote/base/text.h"

#include <stdint.h>
#include <time.h>

struct page_entry {
    char *key; /* a common prefix ends in its slash */
    uint64_t size;
    time_t modified;
};

/* Start with a zeroed one. */
struct page {
    struct page_entry *entries;
    size_t count, capacity;
    struct text token;
    bool has_more;
};

void page_free(struct page *page);

/* False if the reply is malformed, or names a key that does not start with `prefix`. */
bool page_read(struct page *page, const struct text *body, const char *prefix);

#endif
