#include "shim/tracker/attribution.h"

#include "shim/base/options.h"
#include "shim/stack/python.h"
#include "shim/tracker/events.h"
#include "shim/tracker/state.h"

#include <assert.h>

/* Completes the stack that has been begun, and returns the innermost loop that it is in. */
static mleak_ref join_waiting_call(struct waiting_call waiting, bool importing)
{
    stack_continue_with(waiting.stack);
    return importing || work_has_ended() ? 0 : waiting.stack ? waiting.loop : loops_look(&tracker.loops, 0);
}

static struct mleak_site *find_site(enum mleak_resource resource, mleak_ref pool, bool is_object,
                                    struct waiting_call waiting)
{
    assert(this_thread.busy);
    enum activity activity = stack_begin(tracker.clock.paused);
    bool importing = tracker_observe(activity);
    /* Importing a framework makes millions of objects, from a million stacks. */
    bool wanted = options.exact && !(is_object && activity == IMPORTING);
    if (importing && !wanted && !site_outlasts_startup(resource))
        return site_for(&tracker.sites, resource, pool, stack_brief(), MLEAK_SITE_STARTUP);
    mleak_ref loop = join_waiting_call(waiting, importing);
    uint64_t key = mleak_mix(stack_fingerprint(),
                             (uint64_t)pool << 32 | resource << 2 | importing << 1 | !capture->now.steps);
    struct mleak_site *site = site_cache_get(&tracker.sites, key);
    if (site)
        return site;
    const struct stack *stack = stack_whole();
    bool startup = importing || (stack->loading && !capture->now.steps);
    site = site_for(&tracker.sites, resource, pool, stack,
                    (startup ? MLEAK_SITE_STARTUP : 0) | (stack->in_loader ? MLEAK_SITE_LOADER : 0));
    if (!site->loop && !(site->flags & MLEAK_SITE_OVERFLOW))
        site->loop = loop;
    site_cache_put(&tracker.sites, key, site);
    return site;
}

static struct mleak_site *site_here(enum mleak_resource resource, mleak_ref pool, bool is_object)
{
    struct waiting_call waiting = passes_waiting_call(&tracker.passes);
    struct mleak_site *site = find_site(resource, pool, is_object, waiting);
    if (!this_thread.is_main && !waiting.stack && python.readable &&
        !(site->flags & (MLEAK_SITE_STARTUP | MLEAK_SITE_OVERFLOW)) && !stack_has_users_line())
        tracker.requesters.latest = site;
    return site;
}

struct mleak_site *tracker_site_in_pool(enum mleak_resource resource, mleak_ref pool)
{
    if (resource != MLEAK_HEAP || pool) /* malloc's hooks choose their own moment */
        snapshots_offer(&tracker.snapshots);
    return site_here(resource, pool, false);
}

struct mleak_site *tracker_site_of_object(void)
{
    return site_here(MLEAK_HEAP, 0, true);
}

void tracker_glance(void)
{
    rest_note_glance(&tracker.rest);
    if (!tracker_observe(stack_begin(tracker.clock.paused)) && !work_has_ended())
        loops_look(&tracker.loops, 0);
}

void tracker_note_waiting_call(const void *task)
{
    bool importing = tracker_observe(stack_begin(tracker.clock.paused));
    mleak_ref loop = join_waiting_call(passes_waiting_call(&tracker.passes), importing);
    stack_fingerprint();
    passes_add(&tracker.passes, task, (struct waiting_call){stack_record(stack_whole()), loop});
}
