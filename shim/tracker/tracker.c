#include "shim/tracker/tracker.h"

#include "shim/base/lock.h"
#include "shim/base/options.h"
#include "shim/base/pages.h"
#include "shim/base/stopwatch.h"
#include "shim/capture/writer.h"
#include "shim/clock/work_clock.h"
#include "shim/gauges/gauges.h"
#include "shim/gauges/libraries.h"
#include "shim/search/search.h"
#include "shim/sites/sites.h"
#include "shim/stack/native.h"
#include "shim/stack/python.h"
#include "shim/stack/python_frames.h"
#include "shim/stack/stack.h"
#include "shim/tables/failures.h"
#include "shim/tables/live.h"
#include "shim/tables/objects.h"
#include "shim/tables/pools.h"
#include "shim/tables/ranges.h"
#include "shim/tables/shm.h"
#include "shim/tracker/sampler.h"

#include <errno.h>
#include <unistd.h>

enum tracker_state tracker_state;
bool tracker_is_confined;

/* In memory that a fork wipes, which frees the lock and shows the child that it is one. */
static struct {
    struct lock lock;
    int pid;
} * own;

static void (*python_ready)(void), (*bare_fork)(void);

void tracker_on_python_ready(void (*callback)(void))
{
    python_ready = callback;
}

void tracker_on_bare_fork(void (*callback)(void))
{
    bare_fork = callback;
}

bool tracker_start(void)
{
    if (!own && !(own = pages_allocate(sizeof *own)))
        return false;
    own->lock = (struct lock){0};
    own->pid = getpid();
    this_thread.is_main = true;
    vectors_forget();
    native_forget(true);
    python_frames_forget();
    stack_forget();
    ranges_forget();
    shm_table_forget();
    objects_forget();
    pools_forget();
    failures_forget();
    libraries_forget();
    sampler_start();
    progress_start();
    gauges_start();
    return live_start() && sites_start();
}

bool tracker_is_own_process(void)
{
    return own && own->pid == getpid();
}

bool tracker_is_borrowed(void)
{
    return own->pid && !tracker_is_own_process();
}

static bool is_recording(void)
{
    return __atomic_load_n(&tracker_state, __ATOMIC_ACQUIRE) == RECORDING;
}

static bool take_lock(void)
{
    if (!lock_acquire(&own->lock)) {
        if (__atomic_exchange_n(&tracker_state, STOPPED, __ATOMIC_ACQ_REL) == RECORDING)
            __atomic_fetch_or(&capture->losses, 1u << MLEAK_LOSS_STUCK, __ATOMIC_RELAXED);
        return false;
    }
    if (is_recording())
        return true;
    lock_release(&own->lock);
    return false;
}

static void set_busy(bool busy)
{
    if (busy)
        this_thread.busy = true;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    if (busy)
        this_thread.saved_errno = errno;
    else
        errno = this_thread.saved_errno;
    __atomic_signal_fence(__ATOMIC_SEQ_CST);
    this_thread.busy = busy;
}

bool tracker_enter(void)
{
    if (this_thread.busy || !is_recording())
        return false;
    if (UNLIKELY(!own->pid))
        bare_fork();
    set_busy(true);
    if (!is_recording() || !take_lock()) {
        set_busy(false);
        return false;
    }
    if (UNLIKELY(python.may_be_the_program) && python_settle_role())
        sampler_record_exactly(false); /* Python would spend its first, exact, records on starting up */
    if (UNLIKELY(python_ready) && python_thread_state()) {
        python_ready();
        python_ready = NULL;
    }
    if (python.is_the_program && python_phase() == PYTHON_FINALIZING)
        tracker_end_work();
    return true;
}

bool tracker_enter_own_process(void)
{
    return !this_thread.busy && is_recording() && !tracker_is_borrowed() && tracker_enter();
}

void tracker_leave(void)
{
    if (UNLIKELY(gauges_are_due(false)) && is_recording())
        gauges_read(NULL);
    tracker_leave_quietly();
}

void tracker_leave_quietly(void)
{
    lock_release(&own->lock);
    set_busy(false);
}

void tracker_leave_heap(void)
{
    if (UNLIKELY(gauges_are_due(true))) {
        gauges_claim();
        struct stopwatch start = stopwatch_start(); /* under the lock, as it is a system call */
        lock_release(&own->lock);
        struct heap_statistics heap = heap_statistics();
        if (!take_lock()) {
            set_busy(false);
            return;
        }
        heap.cost_ns = stopwatch_ns(start);
        gauges_read(&heap);
    }
    tracker_leave();
}

void tracker_note_progress(void)
{
    lock_note_progress(&own->lock);
}

void tracker_tick(void)
{
    progress_tick();
}

static struct mleak_site *site_here(enum mleak_resource resource, mleak_ref pool, bool is_object)
{
    enum activity activity = stack_begin(progress_is_paused());
    bool importing = progress_observe(activity);
    /* Importing a framework makes millions of objects, from a million stacks. */
    bool wanted = options.exact && !(is_object && activity == IMPORTING);
    if (importing && !wanted && !site_outlasts_startup(resource))
        return site_for(resource, pool, stack_brief(), MLEAK_SITE_STARTUP);
    uint64_t key = mleak_mix(stack_fingerprint(),
                             (uint64_t)pool << 32 | resource << 2 | importing << 1 | !capture->now.steps);
    struct mleak_site *site = site_cache_get(key);
    if (site)
        return site;
    const struct stack *stack = stack_whole();
    bool startup = importing || (stack->loading && !capture->now.steps);
    site = site_for(resource, pool, stack,
                    (startup ? MLEAK_SITE_STARTUP : 0) | (stack->in_loader ? MLEAK_SITE_LOADER : 0));
    site_cache_put(key, site);
    return site;
}

struct mleak_site *tracker_site_in_pool(enum mleak_resource resource, mleak_ref pool)
{
    return site_here(resource, pool, false);
}

struct mleak_site *tracker_site_of_object(void)
{
    return site_here(MLEAK_HEAP, 0, true);
}

void tracker_end_work(void)
{
    if (progress_has_ended())
        return;
    progress_tick();
    gauges_read_last();
    progress_end();
    /* Finalization drops what daemon threads and interned strings hang from, which would then look lost. */
    if (python.is_the_program)
        search_for_lost_blocks();
}
