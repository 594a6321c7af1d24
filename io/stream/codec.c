#include "io/stream/codec.h"

#include "io/base/buffer.h"

#include <stdlib.h>

union charged_block {
    size_t size;
    max_align_t alignment;
};

void *codec_allocate(void *context, unsigned count, unsigned size)
{
    (void)context;
    size_t total = sizeof(union charged_block) + (size_t)count * size;
    union charged_block *block = malloc(total);
    if (!block)
        return NULL;
    block->size = total;
    io_charge((ptrdiff_t)total);
    return block + 1;
}

void codec_release(void *context, void *address)
{
    (void)context;
    if (!address)
        return;
    union charged_block *block = (union charged_block *)address - 1;
    io_charge(-(ptrdiff_t)block->size);
    free(block);
}
