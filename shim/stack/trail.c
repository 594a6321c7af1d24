#include "shim/stack/trail.h"

#include "shim/base/arch.h"
#include "shim/base/pages.h"
#include "shim/base/thread.h"

enum { TRAILS = 8 };

static struct vector trails;
static unsigned threads_seen;

void trails_forget(bool inherited)
{
    if (!inherited)
        vector_free(&trails);
    trails = (struct vector){0};
}

struct trail *trail_of_this_thread(void)
{
    if (UNLIKELY(!this_thread.trail))
        this_thread.trail = (uint8_t)(threads_seen++ % TRAILS + 1);
    if (UNLIKELY(!trails.size) && !vector_reserve(&trails, TRAILS * sizeof(struct trail)))
        return NULL;
    struct trail *trail = (struct trail *)trails.items + this_thread.trail - 1;
    if (UNLIKELY(!trail->start))
        trail->start = TRAIL_LENGTH;
    return trail;
}

bool trail_joins(const struct trail *trail, size_t *position, uintptr_t pc, uintptr_t sp)
{
    const struct footprint *at = trail->footprints + *position, *end = trail->footprints + TRAIL_LENGTH;
    while (at < end && at->sp < sp)
        at++;
    *position = (size_t)(at - trail->footprints);
    if (at == end || at->sp != sp || at->pc != pc)
        return false;
    uintptr_t low = this_thread.stack_low, size = this_thread.stack_high - low;
    while (++at < end && (uintptr_t)at->slot - low < size && strip_signature(*at->slot) == at->pc)
        continue;
    if (at < end)
        *position = (size_t)(at - trail->footprints);
    return at == end;
}
