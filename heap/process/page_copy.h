/* Pages of another process as they were at one moment, so that it can run on while they are studied. */
#ifndef MLEAK_HEAP_PROCESS_PAGE_COPY_H
#define MLEAK_HEAP_PROCESS_PAGE_COPY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct page_copy;

/* `fd` is open on /proc/PID/mem. The copy takes at most `room` bytes. */
struct page_copy *page_copy_new(int fd, size_t room);
void page_copy_free(struct page_copy *copy);

/* Gets memory for so many bytes beforehand, as that takes longer than copying them. */
void page_copy_prepare(struct page_copy *copy, size_t bytes);

size_t page_copy_size(const struct page_copy *copy);

/* Adds the pages around this range that it lacks. Returns false if there is no room for them. */
bool page_copy_add(struct page_copy *copy, uintptr_t start, uintptr_t end);

/* Until this is called, each page that is read is added too. Afterwards none may be. */
void page_copy_seal(struct page_copy *copy);

/* Like pread. A page that was not copied is read from the process as it is now. */
size_t page_copy_read(struct page_copy *copy, uintptr_t address, void *into, size_t size);

#endif
