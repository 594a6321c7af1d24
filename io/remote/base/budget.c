/* The state lock covers the totals, the LRU list of windows, and every window that is in it. */
#include "io/remote/base/budget.h"

#include "io/base/buffer.h"
#include "io/remote/base/clock.h"
#include "io/remote/base/locks.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    /* malloc may keep a large block after it is freed, which the budget would not see. */
    SMALLEST_MAPPED = 128 << 10,
    MALLOC_OVERHEAD = 32,
    IDLE_AFTER_MS = 2000,
};

static _Atomic uint64_t limit;
static uint64_t charged, charged_for_writes;
static struct window lru = {.newer = &lru, .older = &lru};

void budget_set(uint64_t bytes)
{
    limit = bytes;
}

uint64_t budget_limit(void)
{
    return limit;
}

static void leave_lru(struct window *window)
{
    if (!window->newer)
        return;
    assert(window->newer->older == window && window->older->newer == window);
    window->newer->older = window->older;
    window->older->newer = window->newer;
    window->newer = window->older = NULL;
}

static void become_newest(struct window *window)
{
    leave_lru(window);
    window->used_at = now_ms();
    window->older = lru.older;
    window->newer = &lru;
    lru.older->newer = window;
    lru.older = window;
}

static void account(ptrdiff_t bytes, bool for_writes)
{
    assert(bytes >= 0 ||
           (uint64_t)-bytes <= (for_writes ? charged_for_writes : charged - charged_for_writes));
    charged += (uint64_t)bytes;
    charged_for_writes += for_writes ? (uint64_t)bytes : 0;
    io_charge(bytes);
}

static void release_memory(struct block *block)
{
    if (block->capacity >= SMALLEST_MAPPED)
        munmap(block->data, block->capacity);
    else
        free(block->data);
}

static void forget(struct block *block)
{
    account(-(ptrdiff_t)block->charged, block->holds_writes);
    *block = (struct block){.holds_writes = block->holds_writes};
}

static void evict_for(size_t bytes, enum eviction eviction)
{
    int64_t idle_since = now_ms() - IDLE_AFTER_MS;
    for (struct window *window = lru.newer, *next; window != &lru && charged + bytes > limit; window = next) {
        next = window->newer;
        if (eviction == EVICT_IDLE && window->used_at > idle_since)
            return;
        if (window->pins)
            continue;
        leave_lru(window);
        window->length = 0;
        release_memory(&window->block);
        forget(&window->block);
    }
}

static bool charge(size_t bytes, bool for_writes, enum eviction eviction)
{
    state_lock();
    bool granted = for_writes ? charged_for_writes + bytes <= limit / 2 : bytes <= limit;
    if (granted) {
        evict_for(bytes, eviction);
        granted = charged + bytes <= limit;
    }
    if (granted)
        account((ptrdiff_t)bytes, for_writes);
    state_unlock();
    return granted;
}

static void refund(size_t bytes, bool for_writes)
{
    state_lock();
    account(-(ptrdiff_t)bytes, for_writes);
    state_unlock();
}

bool budget_take(size_t bytes)
{
    return charge(bytes, false, EVICT_IDLE);
}

void budget_return(size_t bytes)
{
    refund(bytes, false);
}

static char *reallocate(struct block *block, size_t capacity, size_t kept)
{
    bool mapped = capacity >= SMALLEST_MAPPED;
    char *data;
    if (mapped && block->capacity >= SMALLEST_MAPPED) {
        data = mremap(block->data, block->capacity, capacity, MREMAP_MAYMOVE);
        return data == MAP_FAILED ? NULL : data;
    }
    data = mapped ? mmap(NULL, capacity, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                  : malloc(capacity);
    if (mapped ? data == MAP_FAILED : !data)
        return NULL;
    if (kept)
        memcpy(data, block->data, kept);
    release_memory(block);
    return data;
}

bool block_resize(struct block *block, size_t capacity, size_t kept, enum eviction eviction)
{
    size_t page = (size_t)getpagesize();
    if (capacity >= SMALLEST_MAPPED)
        capacity = (capacity + page - 1) / page * page;
    if (capacity == block->capacity)
        return true;
    size_t cost = capacity >= SMALLEST_MAPPED ? capacity : capacity + MALLOC_OVERHEAD;
    size_t more = cost > block->charged ? cost - block->charged : 0;
    if (more && !charge(more, block->holds_writes, eviction))
        return false;
    char *data = reallocate(block, capacity, kept);
    size_t unused = data ? block->charged + more - cost : more;
    if (unused)
        refund(unused, block->holds_writes);
    if (data)
        *block = (struct block){data, capacity, cost, block->holds_writes};
    return data;
}

void block_free(struct block *block)
{
    release_memory(block);
    state_lock();
    forget(block);
    state_unlock();
}

size_t window_copy(struct window *window, uint64_t offset, void *to, size_t size)
{
    state_lock();
    size_t count = 0;
    const char *from = NULL;
    if (offset >= window->start && offset - window->start < window->length) {
        size_t skipped = (size_t)(offset - window->start);
        count = size < window->length - skipped ? size : window->length - skipped;
        from = window->block.data + skipped;
        become_newest(window);
        window->pins++;
    }
    state_unlock();
    if (!from)
        return 0;
    memcpy(to, from, count);
    state_lock();
    window->pins--;
    state_unlock();
    return count;
}

bool window_take(struct window *window)
{
    state_lock();
    bool free_to_take = window->pins == 0;
    if (free_to_take) {
        leave_lru(window);
        window->length = 0;
    }
    state_unlock();
    return free_to_take;
}

void window_put(struct window *window, uint64_t start, size_t length)
{
    state_lock();
    assert(!window->pins && length <= window->block.capacity);
    window->start = start;
    window->length = length;
    become_newest(window);
    state_unlock();
}

void window_free(struct window *window)
{
    /* Whatever `pins` says: after a fork, it may count a thread that no longer exists. */
    state_lock();
    leave_lru(window);
    state_unlock();
    block_free(&window->block);
}
