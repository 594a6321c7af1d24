#include "shim/clock/work_clock.h"

#include "common/system.h"
#include "shim/base/thread.h"
#include "shim/capture/writer.h"
#include "shim/clock/epochs.h"
#include "shim/gauges/gauges.h"

#include <sys/resource.h>

#define MILLISECOND ((uint64_t)1000000)
#define SECOND (1000 * MILLISECOND)

enum { DENSE_EVENTS = 64, UNCLOCKED_EVENTS = 7 };

/* A job that waits for a device or a server works in many short sleeps, so part of each sleep counts. The
 * start does not, which leaves out the disk and hand-overs between threads, and nor does the rest of a long
 * wait. */
#define SLEEP_COUNTS_FROM (MILLISECOND / 2)
#define SLEEP_COUNTS_UNTIL (5 * MILLISECOND)
#define LONGEST_UNREAD (10 * MILLISECOND)
#define IMPORT_SILENCE (100 * MILLISECOND)

/* A page costs several times as much once the kernel must reclaim it, or ask a hypervisor for it. Kernel time
 * beyond the dearest cost went on something else. */
enum { PAGE_KIB = 4, USUAL_PAGE_NS = 2000, DEAREST_PAGE_NS = 100000 };

/* Whatever takes longer than this in all is the job itself. */
static const uint64_t longest_pause[] = {
    [IMPORTING] = 300 * SECOND, [IMPORTING_OWN_CODE] = 10 * SECOND, [EXITING] = 2 * SECOND};

struct reading {
    uint64_t wall, cpu, kernel, sleeps, faults, peak_pages;
};

static struct progress {
    uint64_t started, last_event, last_paused_event, last_asked;
    struct reading read;
    uint64_t spent[COUNT_OF(longest_pause)];
    uint64_t discount, disk_wait;
    enum activity paused; /* by what; WORKING if not */
    unsigned dense, unclocked;
    bool ended;
} progress;

static struct reading take_reading(uint64_t wall)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    const struct reading *last = &progress.read;
    uint64_t kernel = timeval_ns(usage.ru_stime), cpu = kernel + timeval_ns(usage.ru_utime);
    /* A vfork child reads its own, smaller, figures. */
    return (struct reading){.wall = wall,
                            .cpu = MAX(cpu, last->cpu),
                            .kernel = MAX(kernel, last->kernel),
                            .sleeps = MAX((uint64_t)usage.ru_nvcsw, last->sleeps),
                            .faults = MAX((uint64_t)(usage.ru_minflt + usage.ru_majflt), last->faults),
                            .peak_pages = MAX((uint64_t)usage.ru_maxrss / PAGE_KIB, last->peak_pages)};
}

static uint64_t excess_paging(const struct reading *last, const struct reading *now)
{
    /* A huge page is one fault, but shows whole in the peak. */
    uint64_t pages = MAX(now->faults - last->faults, now->peak_pages - last->peak_pages);
    uint64_t paging = MIN(now->kernel - last->kernel, pages * DEAREST_PAGE_NS);
    return paging - MIN(paging, pages * USUAL_PAGE_NS);
}

void progress_start(void)
{
    uint64_t now = time_ns(CLOCK_MONOTONIC);
    progress = (struct progress){.started = now, .last_event = now, .last_asked = now};
    progress.read = take_reading(now);
    epochs_start();
}

uint64_t progress_last_event_ns(void)
{
    return progress.last_event;
}

uint64_t progress_peak_resident(void)
{
    return progress.read.peak_pages * PAGE_KIB * 1024;
}

/* Counts the work done since the last reading, but none from before `not_before`. */
static void advance(uint64_t not_before)
{
    struct reading now = take_reading(progress.last_event), last = progress.read;
    progress.last_asked = now.wall;
    /* gVisor counts processor time in ticks. Each must be set against all the time since the one before. */
    if (now.cpu == last.cpu && now.sleeps == last.sleeps)
        return;
    uint64_t wall = now.wall - MAX(last.wall, not_before), sleeps = now.sleeps - last.sleeps;
    uint64_t running = MIN(now.cpu - last.cpu, wall), idle = wall - running;
    uint64_t disk_wait = __atomic_exchange_n(&progress.disk_wait, 0, __ATOMIC_RELAXED);
    uint64_t asleep = MIN(idle - MIN(idle, disk_wait), sleeps * SLEEP_COUNTS_UNTIL);
    uint64_t work = running + asleep - MIN(asleep, sleeps * SLEEP_COUNTS_FROM),
             ours = MIN(work, progress.discount);
    progress.read = now;
    progress.discount = 0;
    capture->now.work_ns += work - ours;
    capture->now.paging_ns += MIN(excess_paging(&last, &now), work - ours);
    epochs_add_work(work - ours);
}

static void resume(void)
{
    progress.paused = WORKING;
    gauges_note_import(false);
    advance(progress.last_paused_event);
}

static void note_event(void)
{
    /* Where events come this thick and fast, reading the clock would be much of their cost. */
    if (progress.unclocked) {
        progress.unclocked--;
        return;
    }
    uint64_t now = time_ns(CLOCK_MONOTONIC);
    progress.dense = now - progress.last_event < TICK_NS ? progress.dense + 1 : 0;
    progress.unclocked = progress.dense > DENSE_EVENTS ? UNCLOCKED_EVENTS : 0;
    progress.last_event = now;
    if (!progress.ended)
        capture->now.wall_ns = progress.last_event - progress.started;
}

static void run_clock(void)
{
    uint64_t quarter_epoch = (uint64_t)TICK_NS << capture->epoch_shift >> 2;
    /* The main thread may be waiting for the others: at the script's end, or straight after an import. */
    if (progress.paused && !this_thread.is_main &&
        (progress.paused == EXITING || progress.last_event - progress.last_paused_event > IMPORT_SILENCE))
        resume();
    else if (!progress.paused &&
             progress.last_event - progress.last_asked >= MIN(quarter_epoch, LONGEST_UNREAD))
        advance(0);
}

void progress_tick(void)
{
    note_event();
    if (!progress.ended)
        run_clock();
}

static void pause_for(enum activity reason)
{
    if (progress.paused) {
        progress.spent[reason] += MIN(progress.last_event - progress.last_paused_event, IMPORT_SILENCE);
    } else {
        advance(0);
        gauges_note_import(true);
    }
    progress.paused = reason;
    progress.last_paused_event = progress.last_event;
}

bool progress_observe(enum activity activity)
{
    bool startup = !capture->now.steps && progress.spent[activity] < longest_pause[activity];
    note_event();
    if (progress.ended)
        return startup;
    if (this_thread.is_main && startup)
        pause_for(activity);
    else if (this_thread.is_main && progress.paused)
        resume();
    else
        run_clock();
    return startup;
}

void progress_step(void)
{
    progress.unclocked = 0;
    progress_observe(WORKING);
    if (!progress.ended)
        epochs_add_step();
}

void progress_discount(uint64_t ns)
{
    if (!progress.paused)
        progress.discount += ns;
}

void progress_note_disk_wait(uint64_t ns)
{
    __atomic_fetch_add(&progress.disk_wait, ns, __ATOMIC_RELAXED);
}

void progress_end(void)
{
    progress.unclocked = 0;
    progress_tick();
    if (progress.paused && progress.paused != EXITING)
        resume();
    progress.ended = true;
}

bool progress_has_ended(void)
{
    return progress.ended;
}

bool progress_is_paused(void)
{
    return progress.paused != WORKING;
}
