/*
 * One budget for the memory of all open objects. A block is charged what it occupies, however little of it
 * is filled. Nobody ever waits for room: a reader that gets none reads straight into its caller's memory, and
 * a writer uses a temporary file.
 */
#ifndef MLEAK_IO_REMOTE_BUDGET_H
#define MLEAK_IO_REMOTE_BUDGET_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct block {
    char *data;
    size_t capacity, charged;
    bool holds_writes; /* These cannot be evicted, so together they get half of the budget at most. */
};

/* Whose read-ahead may be dropped to make room. */
enum eviction { EVICT_IDLE, EVICT_ANY };

void budget_set(uint64_t bytes);
uint64_t budget_limit(void);

/* Memory that another library is about to allocate for us. */
bool budget_take(size_t bytes);
void budget_return(size_t bytes);

/* Keeps the first `kept` bytes. On failure the block is as it was. */
bool block_resize(struct block *block, size_t capacity, size_t kept, enum eviction eviction);
void block_free(struct block *block);

/*
 * A reader's read-ahead. Between window_take and window_put it is its owner's alone; at other times any
 * thread may copy from it or evict it.
 */
struct window {
    struct block block;
    uint64_t start;
    size_t length;
    unsigned pins;
    int64_t used_at;
    struct window *newer, *older;
};

size_t window_copy(struct window *window, uint64_t offset, void *to, size_t size); /* 0 on a miss */
bool window_take(struct window *window); /* empties it; false while another thread copies from it */
void window_put(struct window *window, uint64_t start, size_t length);
void window_free(struct window *window);

#endif
