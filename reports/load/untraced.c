#include "reports/load/untraced.h"

#include "common/folder.h"
#include "common/outcome.h"
#include "common/system.h"
#include "reports/load/outcomes.h"

#include <math.h>

enum { SMALLEST_PAGE = 4096 };

struct finder {
    struct run *run;
    bool live;
    GArray *outcomes;
    GHashTable
        *programs; /* the keys of the pids that recorded after an exec, alone and with their start times */
    GPtrArray *orphans; /* the processes whose parents have no capture, or went on without one */
};

static void *program_key(uint64_t machine, int pid, uint64_t process_start)
{
    return GSIZE_TO_POINTER(mleak_mix(pid_key(machine, pid, 0), process_start));
}

static bool left_a_capture(const struct finder *finder, const struct mleak_start *start,
                           const struct image *starter, uint64_t machine)
{
    if (starter && start->pid == starter->header->pid)
        return starter->process->image != starter;
    /* The start time guards against a pid's reuse, which matters only where no capture is expected. */
    return g_hash_table_contains(
        finder->programs, program_key(machine, start->pid, start->obstacle ? start->process_start : 0));
}

/* A pack keeps the note, since it is read when the process has gone. */
static const struct mleak_outcome *look_at_live(const struct finder *finder, const struct mleak_start *start,
                                                uint64_t machine)
{
    struct run *run = finder->run;
    struct mleak_outcome now;
    if (finder->live && start->process_start && machine == machine_identity() &&
        process_start_time(start->pid) == start->process_start && outcome_so_far(start->pid, &now)) {
        struct mleak_child note = child_note(&now);
        note.running = true;
        g_array_append_val(run->child_notes, note);
    }
    for (guint i = run->child_notes->len; i--;) {
        const struct mleak_child *note = &g_array_index(run->child_notes, struct mleak_child, i);
        if (note->running && note->machine == machine && note->outcome.pid == start->pid)
            return &note->outcome;
    }
    return NULL;
}

static void find_descendants(const struct finder *finder, struct untraced *untraced, uint64_t until_ns)
{
    FOR_EACH (struct process, process, finder->orphans) {
        bool is_its_child = process->image->header->parent_pid == untraced->start.pid;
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
    FOR_EACH (const struct mleak_outcome, child, process->image->outcomes)
        peak = MAX(peak, child->peak_resident);
    return peak;
}

/* The kernel's peak is the highest of the program's own, its starter's and its descendants'. Below those
 * others, only the pages that it asked for bound it. */
static void measure(struct untraced *untraced, const struct mleak_outcome *outcome)
{
    double cpu_ns = (double)outcome->cpu_ns, faults = (double)outcome->faults,
           peak = (double)outcome->peak_resident, others = (double)untraced->start.inherited_peak;
    FOR_EACH (const struct process, process, untraced->descendants) {
        cpu_ns -= (double)(process->outcome ? process->outcome->cpu_ns : process->image->header->now.work_ns);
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
    const struct mleak_start *start = &untraced->start;
    uint64_t key = pid_key(machine, start->pid, found.starter ? found.starter->header->pid : 0);
    const struct mleak_outcome *outcome = outcome_of(finder->outcomes, key, start->started_ns);
    const struct mleak_outcome *live = outcome && outcome->end ? NULL : look_at_live(finder, start, machine);
    outcome = live ? live : outcome;
    untraced->running = live != NULL;
    untraced->descendants = g_ptr_array_new();
    find_descendants(finder, untraced, outcome ? outcome->noticed_ns : UINT64_MAX);
    if (outcome)
        measure(untraced, outcome);
    g_ptr_array_add(finder->run->untraced, untraced);
}

static void check_start(const struct finder *finder, const struct mleak_start *start,
                        const struct image *starter, uint64_t machine)
{
    const struct run *run = finder->run;
    bool capture_may_exist = run->is_partial || run->unreadable->len || run->unrecorded->len;
    if (!start->pid || start->flags & MLEAK_START_FAILED || (capture_may_exist && !start->obstacle) ||
        left_a_capture(finder, start, starter, machine))
        return;
    bool is_root = !starter || (starter->process->is_root && starter->header->pid == start->pid);
    add_untraced(finder, (struct untraced){*start, starter, .is_root = is_root}, machine);
}

static void check_stepping_back(const struct finder *finder, const struct image *image)
{
    const struct mleak_header *header = image->header;
    if (!(header->losses & (1u << MLEAK_LOSS_CONFINED | 1u << MLEAK_LOSS_LOCKED | 1u << MLEAK_LOSS_CHILD)))
        return;
    struct mleak_start start = {.pid = header->pid,
                                .obstacle = header->losses & 1u << MLEAK_LOSS_CHILD ? MLEAK_OBSTACLE_NONE
                                                                                    : MLEAK_OBSTACLE_CONFINED,
                                .process_start = header->process_start,
                                .started_ns = header->started_ns,
                                .inherited_peak = image->origin ? image->origin->header->peak_resident : 0};
    g_strlcpy(start.program, image->executable, sizeof start.program);
    add_untraced(finder, (struct untraced){start, image, image, .is_root = image->process->is_root},
                 header->machine);
}

void find_untraced(struct run *run, bool live)
{
    g_autoptr(GArray) outcomes = index_outcomes(run);
    g_autoptr(GHashTable) programs = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) orphans = g_ptr_array_new();
    struct finder finder = {run, live, outcomes, programs, orphans};
    FOR_EACH (const struct image, image, run->images) {
        const struct mleak_header *header = image->header;
        if (!(header->flags & MLEAK_IMAGE_FORKED)) {
            g_hash_table_add(programs, program_key(header->machine, header->pid, 0));
            g_hash_table_add(programs, program_key(header->machine, header->pid, header->process_start));
        }
    }
    FOR_EACH (struct process, process, run->processes)
        if (process->parent ? process->parent->untraced_exec : !process->is_root)
            g_ptr_array_add(orphans, process);
    for (guint i = 0; i < run->child_notes->len; i++) {
        struct mleak_child note = g_array_index(run->child_notes, struct mleak_child, i);
        check_start(&finder, &note.start, NULL, note.machine);
    }
    FOR_EACH (const struct image, image, run->images) {
        FOR_EACH (const struct mleak_start, start, image->starts)
            check_start(&finder, start, image, image->header->machine);
        check_stepping_back(&finder, image);
    }
}

static bool is_known(const struct run *run, int pid)
{
    FOR_EACH (const struct untraced, untraced, run->untraced)
        if (untraced->start.pid == pid)
            return untraced->start.obstacle;
    FOR_EACH (const struct image, image, run->images)
        if (image->header->pid == pid)
            return true;
    return false;
}

bool awaits_a_capture(const struct run *run)
{
    uint64_t now = time_ns(CLOCK_REALTIME), machine = machine_identity();
    FOR_EACH (const struct image, image, run->images)
        FOR_EACH (const struct mleak_outcome, child, image->outcomes)
            if (!child->end && now - child->noticed_ns < LONGEST_BIRTH_NS &&
                image->header->machine == machine && child->pid != image->header->pid &&
                !is_known(run, child->pid) && process_start_time(child->pid))
                return true;
    return false;
}
