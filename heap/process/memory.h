/* Another process's memory. Nothing read from it is trusted. */
#ifndef MLEAK_HEAP_PROCESS_MEMORY_H
#define MLEAK_HEAP_PROCESS_MEMORY_H

#include "heap/process/page_copy.h"
#include "heap/process/ranges.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct region {
    uintptr_t start, end;
    uint64_t offset;
    bool readable, writable, executable, shared;
    const char *path; /* "" if it has none */
};

struct memory;

/* `fd` is open on /proc/PID/mem, or on any file whose offsets stand for addresses; `maps` is the text of
 * /proc/PID/maps. Shared mappings and devices are never read. The cache takes at most 32 MiB. */
struct memory *memory_open(int fd, const char *maps);
void memory_close(struct memory *memory);

/* `fd` is open on /proc/PID/pagemap. Without it, every page counts as written. */
void memory_set_page_map(struct memory *memory, int fd);

/* From now on, reads go through the copy, which it borrows. */
void memory_set_copy(struct memory *memory, struct page_copy *copy);

/* The folder that the process has for its "/", such as /proc/PID/root. It starts as "". */
void memory_set_root(struct memory *memory, const char *root);
const char *memory_root(const struct memory *memory);

/* Soon after this process has used that much processor time, all reads fail. That ends every loop whose
 * length the other process gives. A later call may allow more. */
void memory_set_deadline(struct memory *memory, uint64_t processor_ns);

/* Whether reads fail for that reason, so that nothing made from the latest ones can be trusted. */
bool memory_has_expired(const struct memory *memory);

/* In the order of their addresses. */
const struct region *memory_regions(const struct memory *memory, size_t *count);

/* Whether some region's path has this in it. */
bool memory_maps_file(const struct memory *memory, const char *part);

/* Or NULL. */
const struct region *memory_region_at(const struct memory *memory, uintptr_t address);

/* Returns false if it cannot copy them all. */
bool memory_read(struct memory *memory, uintptr_t address, void *into, size_t size);

/* The first address from here on whose page the process may have written, or `end`. The other pages are as in
 * their file, or zero, and reading one would make it resident in the process. */
uintptr_t memory_next_written(struct memory *memory, uintptr_t address, uintptr_t end);

/* The written pages from here on that follow one another, as a range that ends by `end`. It is empty if there
 * are no more. */
struct range memory_next_written_range(struct memory *memory, uintptr_t address, uintptr_t end);

/* 0 if it cannot be read. */
uintptr_t memory_word(struct memory *memory, uintptr_t address);

#endif
