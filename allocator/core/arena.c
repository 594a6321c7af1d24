/* A split or a merge always keeps the upper of two records, so a region's last block never changes. */
#include "allocator/core/arena.h"

#include "allocator/core/bins.h"
#include "allocator/core/table.h"

#include <assert.h>

struct block *arena_carve(mleak_heap *heap, struct block *hole, size_t size)
{
    assert(hole->state == BLOCK_FREE && hole->size >= size);
    struct bins *bins = &hole->region->arena->bins;
    struct block *block = hole;
    if (hole->size == size) {
        bins_remove(bins, hole);
    } else {
        block = table_new_record(&heap->table);
        block->start = hole->start;
        block->size = size;
        block->region = hole->region;
        block->before = hole->before;
        block->after = hole;
        if (block->before)
            block->before->after = block;
        hole->before = block;
        bins_resize(bins, hole, hole->start + size, hole->size - size);
    }
    block->state = BLOCK_LIVE;
    return block;
}

static inline void drop(mleak_heap *heap, struct block *block)
{
    block->after->before = block->before;
    if (block->before)
        block->before->after = block->after;
    table_drop_record(&heap->table, block);
}

void arena_put_back(mleak_heap *heap, struct block *block)
{
    struct bins *bins = &block->region->arena->bins;
    struct block *lower = block->before, *upper = block->after;
    assert(block->state != BLOCK_FREE && !block->uses && !block->unfinished);
    assert(!lower || lower->start + lower->size == block->start);
    assert(!upper || block->start + block->size == upper->start);
    block->state = BLOCK_FREE;
    if (lower && lower->state == BLOCK_FREE) {
        bins_remove(bins, lower);
        block->start = lower->start;
        block->size += lower->size;
        drop(heap, lower);
    }
    if (upper && upper->state == BLOCK_FREE) {
        bins_resize(bins, upper, block->start, block->size + upper->size);
        drop(heap, block);
    } else {
        bins_insert(bins, block);
    }
}
