#include "reports/commands/inspect_job.h"

#include "heap/live/procfs.h"
#include "reports/analysis/live_findings.h"
#include "reports/commands/inspect_access.h"

#include <errno.h>
#include <math.h>

enum {
    MOST_PROCESSES = 128,
    MOST_READINGS = 1000,  /* in one interval */
    CHILDREN_BY_CHANCE = 1 /* a job that runs a helper now and then may be caught with one */
};

static const double SHORTEST_READING_STEP = 0.01;

struct subject {
    struct inspected_process *process;
    struct target target;
    struct live_series series;
    int error;
};

static double now(void)
{
    return (double)g_get_monotonic_time() / G_USEC_PER_SEC;
}

static void free_subject(void *item)
{
    struct subject *subject = item;
    target_close(&subject->target);
    series_clear(&subject->series);
    g_free(subject);
}

static bool is_open(const struct subject *subject)
{
    return !subject->error && subject->series.needs_more;
}

static void take_snapshot(struct subject *subject, const struct snapshot_settings *settings,
                          struct inspection *inspection)
{
    struct inspected_process *process = subject->process;
    struct live_snapshot *snapshot = NULL;
    /* Growth with no keeper is never reported before the fourth, and explaining it takes long. */
    if (!subject->error)
        subject->error =
            target_snapshot(&subject->target, settings, subject->series.snapshots->len >= 3, &snapshot);
    process->pauses = subject->target.pauses;
    process->longest_pause = subject->target.longest_pause;
    process->all_pauses = subject->target.all_pauses;
    if (snapshot) {
        series_add_snapshot(&subject->series, snapshot);
        process->resident = 1024.0 * (double)MAX(proc_status_field(process->pid, "VmRSS:"), 0);
    } else {
        g_autofree char *why = why_refused(process->pid, subject->error);
        process->refusal = inspection_string(inspection, why);
        process->blind_spots |= 1u << (subject->error == ESRCH ? BLIND_ENDED : BLIND_REFUSED);
    }
    if (!is_open(subject))
        target_close(&subject->target);
}

static void take_readings(struct subject *subject)
{
    double bytes = proc_memory_in_use(subject->process->pid);
    if (bytes > 0)
        series_add_resident(&subject->series, now(), bytes);
    for (guint i = 0; i < subject->series.trends->len; i++) {
        struct keeper_trend *trend = trend_at(&subject->series, i);
        if (trend->resources)
            trend_add_length(trend, target_count_items(&subject->target, trend->suspect));
    }
}

static void watch_until(const GPtrArray *subjects, double end, double interval)
{
    for (bool any_lives = true; any_lives && now() < end;) {
        any_lives = false;
        FOR_EACH (struct subject, subject, subjects) {
            if (is_open(subject) && target_is_alive(&subject->target)) {
                take_readings(subject);
                any_lives = true;
            }
        }
        double step = fmax(SHORTEST_READING_STEP, interval / MOST_READINGS);
        g_usleep((gulong)(fmax(fmin(step, end - now()), 0) * G_USEC_PER_SEC));
    }
}

/* Returns whether any process needs another. */
static bool take_round(const GPtrArray *subjects, const struct snapshot_settings *settings,
                       struct inspection *inspection, double *last_began)
{
    bool needs_more = false;
    FOR_EACH (struct subject, subject, subjects) {
        if (is_open(subject)) {
            *last_began = now();
            take_snapshot(subject, settings, inspection);
            needs_more |= is_open(subject);
        }
    }
    return needs_more;
}

static struct subject *add_subject(GPtrArray *subjects, int pid, const struct snapshot_settings *settings,
                                   struct inspection *inspection)
{
    struct subject *subject = g_new(struct subject, 1);
    subject->process = inspected_process_new(pid, proc_command(pid));
    g_ptr_array_add(inspection->processes, subject->process);
    series_init(&subject->series, settings->least, inspection->interval);
    subject->error = target_open(&subject->target, pid);
    g_ptr_array_add(subjects, subject);
    take_snapshot(subject, settings, inspection);
    return subject;
}

static void pass_over(struct inspection *inspection, int pid, char **command)
{
    g_ptr_array_add(inspection->passed_over, inspected_process_new(pid, command));
}

static bool is_listed(const GPtrArray *processes, int pid)
{
    FOR_EACH (const struct inspected_process, process, processes)
        if (process->pid == pid)
            return true;
    return false;
}

/* A child that has ended has given back its memory, and one that has just begun has no past to compare with.
 */
static void note_changed_children(struct inspection *inspection, guint at_first)
{
    struct inspected_process *parent = inspection->processes->pdata[0];
    for (guint i = inspection->processes->len; --i;) {
        const struct inspected_process *child = inspection->processes->pdata[i];
        if (child->blind_spots >> BLIND_ENDED & 1) {
            pass_over(inspection, child->pid, g_strdupv(child->command));
            g_ptr_array_remove_index(inspection->processes, i);
        }
    }
    g_autoptr(GArray) children = proc_descendants(parent->pid);
    for (guint i = 0; i < children->len; i++) {
        int pid = g_array_index(children, int, i);
        if (!is_listed(inspection->processes, pid) && !is_listed(inspection->passed_over, pid))
            pass_over(inspection, pid, proc_command(pid));
    }
    parent->blind_spots |= (unsigned)(children->len > at_first + CHILDREN_BY_CHANCE) << BLIND_MORE_CHILDREN;
}

char *inspect_job(const struct inspect_request *request, struct inspection *inspection)
{
    /* A keeper must gain in two intervals, so each has half of the floor. */
    double bytes = inspection->floor_bytes / 2, count = inspection->floor_count / 2;
    struct snapshot_settings settings = {.longest_pause = request->longest_pause, .own = request->own};
    for (int resource = 0; resource < LIVE_RESOURCES; resource++)
        settings.least.of[resource] = resources[resource].judged_by & MLEAK_BY_BYTES ? bytes : count;
    g_autoptr(GPtrArray) subjects = g_ptr_array_new_with_free_func(free_subject);
    double began = now();
    const struct subject *parent = add_subject(subjects, request->pid, &settings, inspection);
    if (parent->error)
        return g_strdup(parent->process->refusal);
    g_autoptr(GArray) children = proc_descendants(request->pid);
    for (guint i = 0; i < children->len; i++) {
        int pid = g_array_index(children, int, i);
        if (request->with_children && subjects->len < MOST_PROCESSES) {
            began = now();
            add_subject(subjects, pid, &settings, inspection);
        } else {
            pass_over(inspection, pid, proc_command(pid));
            parent->process->blind_spots |= 1u << BLIND_OTHER_CHILDREN;
        }
    }
    /* However long the search took, lengths and resident memory are read for half of the interval. */
    do
        watch_until(subjects, fmax(began + inspection->interval, now() + inspection->interval / 2),
                    inspection->interval);
    while (take_round(subjects, &settings, inspection, &began));
    FOR_EACH (struct subject, subject, subjects)
        if (subject->series.snapshots->len && (subject == parent || subject->error != ESRCH))
            conclude_process(inspection, subject->process, &subject->series, &request->own);
    note_changed_children(inspection, children->len);
    conclude_inspection(inspection);
    return NULL;
}
