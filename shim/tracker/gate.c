#include "shim/tracker/gate.h"

#include "shim/base/lock.h"
#include "shim/base/stopwatch.h"
#include "shim/stack/python.h"
#include "shim/tracker/events.h"
#include "shim/tracker/state.h"

#include <errno.h>
#include <unistd.h>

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

bool gate_start(void)
{
    if (!own && !(own = pages_allocate(sizeof *own)))
        return false;
    own->lock = (struct lock){0};
    own->pid = getpid();
    return true;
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
        sampler_record_exactly(&tracker.sampler,
                               false); /* Python would spend its first, exact, records on starting up */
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
    if (UNLIKELY(gauges_are_due(&tracker.gauges, false)) && is_recording())
        gauges_read(&tracker.gauges, NULL);
    tracker_leave_quietly();
}

void tracker_leave_quietly(void)
{
    if (UNLIKELY(tracker.requesters.latest))
        requesters_follow(&tracker.requesters);
    lock_release(&own->lock);
    set_busy(false);
}

void tracker_leave_heap(void)
{
    if (is_resting(&tracker.rest))
        rest_check(&tracker.rest);
    if (UNLIKELY(gauges_are_due(&tracker.gauges, true))) {
        gauges_claim(&tracker.gauges);
        struct stopwatch start = stopwatch_start(); /* under the lock, as it is a system call */
        lock_release(&own->lock);
        struct heap_statistics heap = heap_statistics();
        if (!take_lock()) {
            set_busy(false);
            return;
        }
        heap.cost_ns = stopwatch_ns(start);
        gauges_read(&tracker.gauges, &heap);
        rest_note_reading(&tracker.rest, &heap);
    }
    tracker_leave();
}
