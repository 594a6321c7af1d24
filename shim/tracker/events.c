#include "shim/tracker/events.h"

#include "shim/search/search.h"
#include "shim/stack/python.h"
#include "shim/tracker/state.h"

#define SECOND ((uint64_t)1000000000)
#define IMPORT_SILENCE (SECOND / 10)

/* Whatever takes longer than this in all is the job itself. */
static const uint64_t longest_pause[ACTIVITY_COUNT] = {
    [IMPORTING] = 300 * SECOND, [IMPORTING_OWN_CODE] = 10 * SECOND, [EXITING] = 2 * SECOND};

static uint64_t since_paused_event(void)
{
    return tracker.clock.last_event - tracker.clock.last_paused_event;
}

static void pause_for(enum activity reason)
{
    bool begins = !tracker.clock.paused;
    if (!begins)
        tracker.pause.spent[reason] += MIN(since_paused_event(), IMPORT_SILENCE);
    work_clock_pause(&tracker.clock);
    if (begins)
        gauges_note_import(&tracker.gauges, true);
    tracker.pause.reason = reason;
}

static void resume(void)
{
    gauges_note_import(&tracker.gauges, false);
    work_clock_resume(&tracker.clock);
}

static void run_clock(void)
{
    /* The main thread may be waiting for the others: at the script's end, or straight after an import. */
    if (tracker.clock.paused && !this_thread.is_main &&
        (tracker.pause.reason == EXITING || since_paused_event() > IMPORT_SILENCE))
        resume();
    else
        work_clock_run(&tracker.clock);
}

void tracker_tick(void)
{
    work_clock_note_event(&tracker.clock);
    if (!work_has_ended())
        run_clock();
}

bool tracker_observe(enum activity activity)
{
    bool startup = !capture->now.steps && tracker.pause.spent[activity] < longest_pause[activity];
    work_clock_note_event(&tracker.clock);
    if (work_has_ended())
        return startup;
    if (this_thread.is_main && startup)
        pause_for(activity);
    else if (this_thread.is_main && tracker.clock.paused)
        resume();
    else
        run_clock();
    return startup;
}

void tracker_step(void)
{
    work_clock_time_next_event(&tracker.clock);
    tracker_observe(WORKING);
    if (!work_has_ended())
        epochs_add_step(&tracker.clock.epochs);
}

void tracker_backward_pass(void)
{
    work_clock_time_next_event(&tracker.clock);
    if (tracker_observe(stack_begin(tracker.clock.paused)) || work_has_ended())
        return;
    epochs_add_found_step(&tracker.clock.epochs, ++capture->now.backward_passes);
    loops_look(&tracker.loops, MLEAK_LOOP_BACKWARD);
    rest_note_glance(&tracker.rest);
}

void tracker_request(void)
{
    work_clock_time_next_event(&tracker.clock);
    tracker_tick();
    if (!(capture->flags & MLEAK_IMAGE_ACCEPTED))
        capture->flags |= MLEAK_IMAGE_INHERITED;
    if (!work_has_ended())
        epochs_add_found_step(&tracker.clock.epochs, ++capture->now.requests);
}

void tracker_end_work(void)
{
    if (work_has_ended())
        return;
    work_clock_time_next_event(&tracker.clock);
    tracker_tick();
    rest_wake_for_good(&tracker.rest);
    /* What a forked process has copied, and so must search, does not show while it has a copy itself. */
    if (capture->flags & MLEAK_IMAGE_FORKED)
        snapshots_finish(&tracker.snapshots, true);
    gauges_read_last(&tracker.gauges);
    work_clock_time_next_event(&tracker.clock);
    tracker_tick();
    if (tracker.clock.paused && tracker.pause.reason != EXITING)
        resume();
    capture->flags |= MLEAK_IMAGE_WORK_ENDED;
    /* Finalization drops what daemon threads and interned strings hang from, which would then look lost. */
    if (python.is_the_program)
        search_for_lost_blocks(&tracker.live);
}
