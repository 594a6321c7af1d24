#include "reports/load/untraced.h"

#include "capture/format.h"
#include "common/system.h"
#include "reports/load/notes.h"
#include "reports/load/outcomes.h"

#include <math.h>

enum { SMALLEST_PAGE = 4096 };

struct finder {
    struct run *run;
    bool live;
    const GArray *outcomes;
    GHashTable
        *programs; /* the keys of the pids that recorded after an exec, alone and with their start times */
    GPtrArray *orphans; /* the processes whose parents have no capture, or went on without one */
};

static void *program_key(uint64_t machine, int pid, uint64_t process_start)
{
    return GSIZE_TO_POINTER(mleak_mix(pid_key(machine, pid, 0), process_start));
}

static bool left_a_capture(const struct finder *finder, const struct start *start,
                           const struct image *starter, uint64_t machine)
{
    if (starter && start->pid == starter->pid)
        return starter->process->image != starter;
    /* The start time guards against a pid's reuse, which matters only where no capture is expected. */
    return g_hash_table_contains(
        finder->programs, program_key(machine, start->pid, start->obstacle ? start->process_start : 0));
}

/* A pack keeps the note, since it is read when the process has gone. */
static const struct outcome *look_at_live(const struct finder *finder, const struct start *start,
                                          uint64_t machine)
{
    struct run *run = finder->run;
    if (finder->live && start->process_start && machine == machine_identity() &&
        process_start_time(start->pid) == start->process_start)
        note_running_child(run, start->pid);
    for (guint i = run->child_notes->len; i--;) {
        const struct child_note *note = run->child_notes->pdata[i];
        if (note->running && note->machine == machine && note->outcome.pid == start->pid)
            return &note->outcome;
    }
    return NULL;
}

static void find_descendants(const struct finder *finder, struct untraced *untraced, uint64_t until_ns)
{
    FOR_EACH (struct process, process, finder->orphans) {
        bool is_its_child = process->image->parent_pid == untraced->start.pid;
        /* With programs between them that were not seen at all, only the time tells. */
        bool may_be_beneath = !process->parent && untraced->start.obstacle != MLEAK_OBSTACLE_CLEARED;
        if ((is_its_child || may_be_beneath) && process->started_ns >= untraced->start.started_ns &&
            process->started_ns <= until_ns)
            g_ptr_array_add(untraced->descendants, process);
    }
}

/* Its own or a descendant's. */
static uint64_t highest_peak(const struct process *process)
{
    uint64_t peak = MAX(process->peak_resident, process->outcome ? process->outcome->peak_resident : 0);
    FOR_EACH (const struct outcome, child, process->image->outcomes)
        peak = MAX(peak, child->peak_resident);
    return peak;
}

/* The kernel's peak is the highest of the program's own, its starter's and its descendants'. Below those
 * others, only the pages that it asked for bound it. */
static void measure(struct untraced *untraced, const struct outcome *outcome)
{
    double cpu_ns = (double)outcome->cpu_ns, faults = (double)outcome->faults,
           peak = (double)outcome->peak_resident, others = (double)untraced->start.inherited_peak;
    FOR_EACH (const struct process, process, untraced->descendants) {
        cpu_ns -= (double)(process->outcome ? process->outcome->cpu_ns : process->image->now.work_ns);
        faults -=
            (double)(process->outcome ? process->outcome->faults : process->peak_resident / SMALLEST_PAGE);
        others = fmax(others, (double)highest_peak(process));
    }
    untraced->measured = true;
    untraced->seconds = fmax((double)outcome->noticed_ns - (double)untraced->start.started_ns, 0) / 1e9;
    untraced->cpu_seconds = fmax(cpu_ns, 0) / 1e9;
    untraced->memory = fmax(fmax(peak - others, fmin(peak, faults * SMALLEST_PAGE)), 0);
}

static void add_untraced(const struct finder *finder, struct untraced found, uint64_t machine)
{
    struct untraced *untraced = memcpy(g_malloc(sizeof found), &found, sizeof found);
    const struct start *start = &untraced->start;
    uint64_t key = pid_key(machine, start->pid, found.starter ? found.starter->pid : 0);
    const struct outcome *outcome = outcome_of(finder->outcomes, key, start->started_ns);
    const struct outcome *live = outcome && outcome->end ? NULL : look_at_live(finder, start, machine);
    outcome = live ? live : outcome;
    untraced->running = live != NULL;
    untraced->descendants = g_ptr_array_new();
    find_descendants(finder, untraced, outcome ? outcome->noticed_ns : UINT64_MAX);
    if (outcome)
        measure(untraced, outcome);
    g_ptr_array_add(finder->run->untraced, untraced);
}

static void check_start(const struct finder *finder, const struct start *start, const struct image *starter,
                        uint64_t machine)
{
    const struct run *run = finder->run;
    bool capture_may_exist = run->is_partial || run->unreadable->len || run->unrecorded->len;
    if (!start->pid || start->failed || (capture_may_exist && !start->obstacle) ||
        left_a_capture(finder, start, starter, machine))
        return;
    bool is_root = !starter || (starter->process->is_root && starter->pid == start->pid);
    add_untraced(finder, (struct untraced){*start, starter, .is_root = is_root}, machine);
}

static void check_stopped_recording(const struct finder *finder, const struct image *image)
{
    if (!has_loss(image, MLEAK_LOSS_CONFINED) && !has_loss(image, MLEAK_LOSS_LOCKED) &&
        !has_loss(image, MLEAK_LOSS_CHILD))
        return;
    /* Cut as a recorded start's name is, so that the two count as one program. */
    g_autofree char *program = g_strndup(image->executable, MLEAK_PROGRAM_SIZE - 1);
    struct start start = {.pid = image->pid,
                          .program = run_string(finder->run, program),
                          .obstacle = has_loss(image, MLEAK_LOSS_CHILD) ? MLEAK_OBSTACLE_NONE
                                                                        : MLEAK_OBSTACLE_CONFINED,
                          .process_start = image->process_start,
                          .started_ns = image->started_ns,
                          .inherited_peak = image->origin ? image->origin->peak_resident : 0};
    add_untraced(finder, (struct untraced){start, image, image, .is_root = image->process->is_root},
                 image->machine);
}

void find_untraced(struct run *run, const GArray *outcomes, bool live)
{
    g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) orphans = g_ptr_array_new();
    struct finder finder = {run, live, outcomes, programs, orphans};
    FOR_EACH (const struct image, image, run->images) {
        if (!image->is_forked) {
            g_hash_table_add(programs, program_key(image->machine, image->pid, 0));
            g_hash_table_add(programs, program_key(image->machine, image->pid, image->process_start));
        }
    }
    FOR_EACH (struct process, process, run->processes)
        if (process->parent ? process->parent->untraced_exec : !process->is_root)
            g_ptr_array_add(orphans, process);
    for (guint i = 0; i < run->child_notes->len; i++) { /* which may grow meanwhile */
        const struct child_note *note = run->child_notes->pdata[i];
        check_start(&finder, &note->start, NULL, note->machine);
    }
    FOR_EACH (const struct image, image, run->images) {
        FOR_EACH (const struct start, start, image->starts)
            check_start(&finder, start, image, image->machine);
        check_stopped_recording(&finder, image);
    }
}

static bool is_known(const struct run *run, int pid)
{
    FOR_EACH (const struct untraced, untraced, run->untraced)
        if (untraced->start.pid == pid)
            return untraced->start.obstacle;
    FOR_EACH (const struct image, image, run->images)
        if (image->pid == pid)
            return true;
    return false;
}

bool awaits_a_capture(const struct run *run)
{
    uint64_t now = time_ns(CLOCK_REALTIME), machine = machine_identity();
    FOR_EACH (const struct image, image, run->images)
        FOR_EACH (const struct outcome, child, image->outcomes)
            if (!child->end && now - child->noticed_ns < LONGEST_STARTUP_NS && image->machine == machine &&
                child->pid != image->pid && !is_known(run, child->pid) && process_start_time(child->pid))
                return true;
    return false;
}
