/* Reads this process's memory through the kernel, so that a page which another thread unmaps is an error and
 * not a crash, and passes over pages that cannot matter. Runs on the side stack, where its buffer is. */
#ifndef MLEAK_SEARCH_MEMORY_READER_H
#define MLEAK_SEARCH_MEMORY_READER_H

#include "shim/search/page_map.h"

enum { READER_WORDS = 8192 };

struct memory_reader {
    int memory_fd; /* -1 where it is not to be had */
    struct page_map pages;
    uintptr_t start, end; /* of what `words` holds */
    uintptr_t words[READER_WORDS];
};

bool reader_open(struct memory_reader *reader);
void reader_close(struct memory_reader *reader);

/* Returns some of the words from *start up to `end`, perhaps none, and moves *start past them. */
const uintptr_t *reader_next_words(struct memory_reader *reader, uintptr_t *start, uintptr_t end,
                                   size_t *count);

/* 0 if it cannot be read, or is passed over. */
uintptr_t reader_word(struct memory_reader *reader, uintptr_t address);

/* For a look ahead: leaves the buffer where it is, or its words would be read again. 0 if it cannot be read.
 */
uintptr_t reader_peek(const struct memory_reader *reader, uintptr_t address);

#endif
