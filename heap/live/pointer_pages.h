/* Copies the pages that a walk will follow pointers in. Those of tensors and other large blocks of numbers
 * are most of a training job, and are left out. */
#ifndef MLEAK_HEAP_LIVE_POINTER_PAGES_H
#define MLEAK_HEAP_LIVE_POINTER_PAGES_H

#include "heap/graph/job.h"
#include "heap/live/inventory.h"
#include "heap/live/pause.h"

/* `fd` is open on the process's memory. Returns false if the room or the pause ran out first. */
bool copy_pointer_pages(struct job *job, const struct inventory *inventory, int fd, struct page_copy *copy,
                        struct pause *pause);

/* About how much that will copy, of a process that has so many bytes in use. */
double guess_pointer_bytes(const struct inventory *inventory, double in_use);

#endif
