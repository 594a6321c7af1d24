#include "shim/clock/work_clock.h"

#include "common/system.h"
#include "shim/base/thread.h"

#include <sys/resource.h>

#define MILLISECOND ((uint64_t)1000000)

enum { DENSE_EVENTS = 64, UNCLOCKED_EVENTS = 7 };

/* A job that waits for a device or a server works in many short sleeps, so part of each sleep counts. The
 * start does not, which leaves out the disk and hand-overs between threads, and nor does the rest of a long
 * wait. */
#define SLEEP_COUNTS_FROM (MILLISECOND / 2)
#define SLEEP_COUNTS_UNTIL (5 * MILLISECOND)
#define LONGEST_UNREAD (10 * MILLISECOND)

/* A page costs several times as much once the kernel must reclaim it, or ask a hypervisor for it. Kernel time
 * beyond the dearest cost went on something else. */
enum { PAGE_KIB = 4, USUAL_PAGE_NS = 2000, DEAREST_PAGE_NS = 100000 };

static struct usage read_usage(const struct usage *last, uint64_t wall)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    uint64_t kernel = timeval_ns(usage.ru_stime), cpu = kernel + timeval_ns(usage.ru_utime);
    /* A vfork child reads its own, smaller, figures. */
    return (struct usage){.wall = wall,
                          .cpu = MAX(cpu, last->cpu),
                          .kernel = MAX(kernel, last->kernel),
                          .sleeps = MAX((uint64_t)usage.ru_nvcsw, last->sleeps),
                          .faults = MAX((uint64_t)(usage.ru_minflt + usage.ru_majflt), last->faults),
                          .peak_pages = MAX((uint64_t)usage.ru_maxrss / PAGE_KIB, last->peak_pages)};
}

static uint64_t excess_paging(const struct usage *last, const struct usage *now)
{
    /* A huge page is one fault, but shows whole in the peak. */
    uint64_t pages = MAX(now->faults - last->faults, now->peak_pages - last->peak_pages);
    uint64_t paging = MIN(now->kernel - last->kernel, pages * DEAREST_PAGE_NS);
    return paging - MIN(paging, pages * USUAL_PAGE_NS);
}

/* Freeing a block needs no fresh page, but it writes to one that a snapshot's copy may share. That can make
 * the freeing of a leak take as long as its growth did, as if the job had gone on without it. */
static uint64_t copying_to_free(struct work_clock *clock, uint64_t faults)
{
    int64_t before = clock->heap_bytes;
    clock->heap_bytes = capture->totals[MLEAK_HEAP].bytes;
    return clock->job_was_copied && clock->heap_bytes < before ? faults * COPIED_PAGE_NS : 0;
}

static void keep_usage(struct work_clock *clock, const struct usage *usage)
{
    clock->counted = *usage;
    capture->now.cpu_ns = usage->cpu;
    capture->now.kernel_ns = usage->kernel;
    capture->now.sleeps = usage->sleeps;
    capture->now.faults = usage->faults;
    capture->now.peak_resident = usage->peak_pages * PAGE_KIB * 1024;
}

void work_clock_start(struct work_clock *clock)
{
    uint64_t now = time_ns(CLOCK_MONOTONIC);
    *clock = (struct work_clock){.started = now, .last_event = now, .last_asked = now};
    struct usage first = read_usage(&clock->counted, now);
    keep_usage(clock, &first);
    epochs_start(&clock->epochs);
}

/* Counts the work done since the last reading, but none from before `not_before`. */
SLOW_PATH static void count_work(struct work_clock *clock, uint64_t not_before)
{
    struct usage now = read_usage(&clock->counted, clock->last_event), last = clock->counted;
    clock->last_asked = now.wall;
    /* gVisor counts processor time in ticks. Each must be set against all the time since the one before. */
    if (now.cpu == last.cpu && now.sleeps == last.sleeps)
        return;
    uint64_t wall = now.wall - MAX(last.wall, not_before), sleeps = now.sleeps - last.sleeps;
    uint64_t running = MIN(now.cpu - last.cpu, wall), idle = wall - running;
    uint64_t asleep = MIN(idle, sleeps * SLEEP_COUNTS_UNTIL);
    uint64_t copying = copying_to_free(clock, now.faults - last.faults);
    work_clock_discount(clock, MIN(copying, running));
    uint64_t work = running + asleep - MIN(asleep, sleeps * SLEEP_COUNTS_FROM),
             ours = MIN(work, clock->discount);
    keep_usage(clock, &now);
    capture->now.waited_ns += sleeps ? wall - work : 0;
    clock->discount = 0;
    capture->now.work_ns += work - ours;
    capture->now.paging_ns += MIN(excess_paging(&last, &now), work - ours);
    epochs_add_work(&clock->epochs, work - ours);
}

void work_clock_note_event(struct work_clock *clock)
{
    /* Where events come this thick and fast, reading the clock would be much of their cost. */
    if (clock->unclocked) {
        clock->unclocked--;
        return;
    }
    uint64_t now = time_ns(CLOCK_MONOTONIC);
    clock->dense = now - clock->last_event < TICK_NS ? clock->dense + 1 : 0;
    clock->unclocked = clock->dense > DENSE_EVENTS ? UNCLOCKED_EVENTS : 0;
    clock->last_event = now;
    if (!work_has_ended())
        capture->now.wall_ns = clock->last_event - clock->started;
}

void work_clock_time_next_event(struct work_clock *clock)
{
    clock->unclocked = 0;
}

void work_clock_run(struct work_clock *clock)
{
    uint64_t quarter_epoch = (uint64_t)TICK_NS << capture->epoch_shift >> 2;
    if (!clock->paused && clock->last_event - clock->last_asked >= MIN(quarter_epoch, LONGEST_UNREAD))
        count_work(clock, 0);
}

void work_clock_pause(struct work_clock *clock)
{
    if (!clock->paused) {
        count_work(clock, 0);
        clock->first_paused_event = clock->last_event;
    }
    clock->paused = true;
    clock->last_paused_event = clock->last_event;
}

void work_clock_resume(struct work_clock *clock)
{
    clock->paused = false;
    capture->now.paused_ns += clock->last_paused_event - clock->first_paused_event;
    count_work(clock, clock->last_paused_event);
}

void work_clock_discount(struct work_clock *clock, uint64_t ns)
{
    capture->now.shim_ns += ns;
    if (!clock->paused)
        clock->discount += ns;
}

static void pause_now(struct work_clock *clock)
{
    work_clock_time_next_event(clock);
    work_clock_note_event(clock);
    work_clock_pause(clock);
}

void work_clock_stand_still(struct work_clock *clock, void (*work)(void *), void *argument)
{
    bool was_running = !clock->paused;
    pause_now(clock);
    work(argument);
    pause_now(clock);
    if (was_running)
        work_clock_resume(clock);
}
