#include "shim/stack/last_walk.h"

#include "shim/base/arch.h"
#include "shim/base/pages.h"
#include "shim/base/thread.h"

enum { LAST_WALKS = 8 };

static struct vector walks;
static unsigned threads_seen;

void last_walks_forget(bool inherited)
{
    if (!inherited)
        vector_free(&walks);
    walks = (struct vector){0};
}

struct walk *last_walk_of_this_thread(void)
{
    if (UNLIKELY(!this_thread.last_walk))
        this_thread.last_walk = (uint8_t)(threads_seen++ % LAST_WALKS + 1);
    if (UNLIKELY(!walks.size) && !vector_reserve(&walks, LAST_WALKS * sizeof(struct walk)))
        return NULL;
    struct walk *last = (struct walk *)walks.items + this_thread.last_walk - 1;
    if (UNLIKELY(!last->start))
        last->start = WALK_LENGTH;
    return last;
}

bool last_walk_joins(const struct walk *last, size_t *position, uintptr_t pc, uintptr_t sp)
{
    const struct frame_link *at = last->links + *position, *end = last->links + WALK_LENGTH;
    while (at < end && at->sp < sp)
        at++;
    *position = (size_t)(at - last->links);
    if (at == end || at->sp != sp || at->pc != pc)
        return false;
    uintptr_t low = this_thread.stack_low, size = this_thread.stack_high - low;
    while (++at < end && (uintptr_t)at->slot - low < size && strip_signature(*at->slot) == at->pc)
        continue;
    if (at < end)
        *position = (size_t)(at - last->links);
    return at == end;
}
