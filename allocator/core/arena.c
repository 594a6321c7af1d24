#include "allocator/core/arena.h"

#include "allocator/core/bins.h"
#include "allocator/core/table.h"

/* Both directions keep the upper of two records, so a region's last block is always the same one. */
struct block *arena_carve(mleak_heap *heap, struct block *hole, size_t size)
{
    struct bins *bins = &hole->region->arena->bins;
    struct block *block = hole;
    bins_remove(bins, hole);
    if (hole->size > size) {
        block = table_new_record(&heap->table);
        block->start = hole->start;
        block->size = size;
        block->region = hole->region;
        block->before = hole->before;
        block->after = hole;
        if (block->before)
            block->before->after = block;
        hole->before = block;
        hole->start += size;
        hole->size -= size;
        bins_insert(bins, hole);
    }
    block->state = BLOCK_LIVE;
    return block;
}

static inline void absorb_before(mleak_heap *heap, struct block *block)
{
    struct block *lower = block->before;
    block->start = lower->start;
    block->size += lower->size;
    block->before = lower->before;
    if (block->before)
        block->before->after = block;
    table_drop_record(&heap->table, lower);
}

void arena_put_back(mleak_heap *heap, struct block *block)
{
    struct bins *bins = &block->region->arena->bins;
    block->state = BLOCK_FREE;
    if (block->before && block->before->state == BLOCK_FREE) {
        bins_remove(bins, block->before);
        absorb_before(heap, block);
    }
    if (block->after && block->after->state == BLOCK_FREE) {
        block = block->after;
        bins_remove(bins, block);
        absorb_before(heap, block);
    }
    bins_insert(bins, block);
}
