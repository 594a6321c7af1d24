/* A thread holds its stack until it has ended and has also been joined or detached. */
#include "shim/base/arch.h"
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/tracker/attribution.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"

#include <pthread.h>
#include <stdlib.h>

/* Shared by the creator and the new thread, as either may be the first to act on the thread's id. */
struct launch {
    void *(*routine)(void *);
    void *argument;
    struct mleak_site *site;
    uint8_t flags;
    bool recorded, on_libcs_stack;
    int users;
};

static pthread_key_t ending_key;
static const char libcs_stack, programs_stack; /* the key's values: who made the thread's stack */
static bool can_see_endings;

/* Does nothing unless the thread has all of `required`: its id may already belong to a newer one. */
static void mark(pthread_t thread, uint8_t flag, uint8_t required)
{
    if (!tracker_enter_own_process())
        return;
    tracker_tick();
    struct entry *entry = live_find(&tracker.live, MLEAK_THREAD, thread);
    if (entry && (entry->flags & required) == required &&
        (entry->flags |= flag) == (ENTRY_ENDED | ENTRY_CLAIMED))
        live_release(&tracker.live, MLEAK_THREAD, thread);
    tracker_leave();
}

/* Where the calling thread's stack begins, if the address is in that stack. Otherwise the address itself. */
static uintptr_t bottom_of_stack_around(uintptr_t address)
{
    pthread_attr_t attributes;
    void *bottom = NULL;
    size_t size = 0;
    this_thread.busy = true; /* what libc allocates for the answer is ours */
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &bottom, &size);
        pthread_attr_destroy(&attributes);
    }
    this_thread.busy = false;
    return address - (uintptr_t)bottom < size ? (uintptr_t)bottom : address;
}

/* glibc keeps an ended thread's stack, where old pointers would hide the blocks that it lost. Only libc's own
 * bounds prove that memory is dead: `stack_low` says how deep the thread has been, but it runs on over
 * whatever is readable, so it may only narrow them. */
SLOW_PATH static uintptr_t bottom_of_dead_stack(void)
{
    uintptr_t here = (uintptr_t)__builtin_frame_address(0);
    if (here <= this_thread.stack_low || here >= this_thread.stack_high)
        return UINTPTR_MAX;
    uintptr_t bottom = bottom_of_stack_around(here);
    return bottom < here ? MAX((bottom + sizeof bottom - 1) & -sizeof bottom, this_thread.stack_low)
                         : UINTPTR_MAX;
}

static void thread_ending(void *stack)
{
    mark(pthread_self(), ENTRY_ENDED, 0);
    if (stack == &libcs_stack && tracker_state == RECORDING && !this_thread.busy)
        wipe_stack_from(bottom_of_dead_stack());
}

void thread_hooks_start(void)
{
    can_see_endings = pthread_key_create(&ending_key, thread_ending) == 0;
}

/* The id is read only while the routine has yet to run, as that may free the memory that holds it. */
static void record_once(struct launch *launch, const pthread_t *thread)
{
    if (tracker_enter()) {
        if (!launch->recorded)
            live_hold(&tracker.live, launch->site, *thread, 0, 1, launch->flags);
        launch->recorded = true;
        tracker_leave();
    }
    if (__atomic_sub_fetch(&launch->users, 1, __ATOMIC_ACQ_REL) == 0)
        NEXT(free)(launch);
}

static void *begin_thread(void *argument)
{
    struct launch *launch = argument;
    void *(*routine)(void *) = launch->routine;
    argument = launch->argument;
    bool on_libcs_stack = launch->on_libcs_stack;
    record_once(launch, &(pthread_t){pthread_self()});
    this_thread.in_allocator = true; /* a late key needs memory, which is ours and not the program's */
    pthread_setspecific(ending_key, on_libcs_stack ? &libcs_stack : &programs_stack);
    this_thread.in_allocator = false;
    return routine(argument);
}

/* glibc stores a stack's top, and gives back that less the size. */
static bool brings_a_stack(const pthread_attr_t *attributes)
{
    void *bottom;
    size_t size;
    return attributes && (pthread_attr_getstack(attributes, &bottom, &size) != 0 || (uintptr_t)bottom + size);
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                          void *argument)
{
    struct launch *launch = NULL;
    if (can_see_endings && tracker_enter_own_process()) {
        struct mleak_site *site = tracker_site_here(MLEAK_THREAD);
        tracker_leave();
        int state = PTHREAD_CREATE_JOINABLE;
        if (attributes)
            pthread_attr_getdetachstate(attributes, &state);
        if ((launch = NEXT(malloc)(sizeof *launch)))
            *launch = (struct launch){routine,
                                      argument,
                                      site,
                                      state == PTHREAD_CREATE_DETACHED ? ENTRY_CLAIMED : 0,
                                      .on_libcs_stack = !brings_a_stack(attributes),
                                      .users = 2};
    }
    if (!launch)
        return NEXT(pthread_create)(thread, attributes, routine, argument);
    int error = NEXT(pthread_create)(thread, attributes, begin_thread, launch);
    if (error)
        NEXT(free)(launch);
    else
        record_once(launch, thread);
    return error;
}

EXPORT int pthread_detach(pthread_t thread)
{
    mark(thread, ENTRY_CLAIMED, 0);
    return NEXT(pthread_detach)(thread);
}

static int joined(int error, pthread_t thread)
{
    if (!error)
        mark(thread, ENTRY_CLAIMED, ENTRY_ENDED);
    return error;
}

EXPORT int pthread_join(pthread_t thread, void **result)
{
    return joined(NEXT(pthread_join)(thread, result), thread);
}

EXPORT int pthread_tryjoin_np(pthread_t thread, void **result)
{
    return joined(NEXT(pthread_tryjoin_np)(thread, result), thread);
}

EXPORT int pthread_timedjoin_np(pthread_t thread, void **result, const struct timespec *deadline)
{
    return joined(NEXT(pthread_timedjoin_np)(thread, result, deadline), thread);
}

int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock, const struct timespec *deadline);

EXPORT int pthread_clockjoin_np(pthread_t thread, void **result, clockid_t clock,
                                const struct timespec *deadline)
{
    return joined(NEXT(pthread_clockjoin_np)(thread, result, clock, deadline), thread);
}
