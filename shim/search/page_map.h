/* Which of this process's pages can hold a pointer to one of its recorded blocks. Runs on the side stack. */
#ifndef MLEAK_SEARCH_PAGE_MAP_H
#define MLEAK_SEARCH_PAGE_MAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct page_map {
    int fd; /* -1 where the kernel offers none: every page then counts */
    bool skips_inherited;
};

/* In the child of a fork. */
void page_map_note_fork(void);

void page_map_open(struct page_map *map);
void page_map_close(struct page_map *map);

/* Returns the length of a run of pages from `start` that all matter, or all do not. One that matters is at
 * most `longest` bytes; one that does not may reach `end`, or pass it. */
size_t page_map_run(const struct page_map *map, uintptr_t start, uintptr_t end, size_t longest,
                    bool *matters);

#endif
