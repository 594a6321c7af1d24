#include "reports/analysis/untraced.h"

#include "reports/analysis/judge.h"
#include "reports/analysis/roles.h"

#include <math.h>

static const double SHARE_OF_TIME = 0.25, SHARE_OF_MEMORY = 0.1;
static const double INSTANT_SECONDS = 0.1; /* starting any program can take this long */

/* What was traced, to set the rest against. */
struct job {
    bool exists;
    double seconds, work_seconds, peak, floor;
};

/* A program, and what decides whether it matters. */
struct tally {
    struct untraced_program program;
    double busy_seconds, busy_cpu_seconds; /* of the starts that were more than an instant's work */
    bool could_be_the_job;
};

static struct job measure_job(const struct report *report)
{
    struct job job = {.floor = report->floor_bytes};
    FOR_EACH (const struct process, process, report->run->processes)
        job.seconds = fmax(job.seconds, (double)process->duration_ns / 1e9);
    FOR_EACH (const struct image, image, report->run->images) {
        if (is_part_of_job(image)) {
            job.exists = true;
            job.work_seconds += (double)image->now.work_ns / 1e9;
            job.peak = fmax(job.peak, (double)image->peak_resident);
        }
    }
    return job;
}

static bool is_only_a_launcher(const struct untraced *untraced)
{
    return untraced->descendants->len && is_launchers_name(untraced->start.program);
}

/* A small tool that a static job calls is traced, and with nothing else in sight passes for the job. */
static bool started_the_job(const struct untraced *untraced, const struct run *run)
{
    FOR_EACH (const struct image, image, run->images)
        if (untraced->descendants->len && (image->python_version || image->now.steps))
            return true;
    return false;
}

static bool could_be_the_job(const struct untraced *untraced, const struct job *job, const struct run *run)
{
    if (untraced->is_root && !started_the_job(untraced, run))
        return true;
    /* With no obstacle, it was most likely ended, or looked at, before it could begin its capture. */
    if (!untraced->start.obstacle)
        return false;
    return untraced->start.is_python || !untraced->measured ||
           (!job->exists && !is_part_of_build(untraced->starter));
}

static void add_to_tally(struct tally *tally, const struct untraced *untraced, const struct job *job,
                         const struct run *run)
{
    tally->program.starts++;
    if (is_only_a_launcher(untraced))
        return;
    tally->could_be_the_job |= could_be_the_job(untraced, job, run);
    tally->program.running |= untraced->running;
    tally->program.measured |= untraced->measured;
    tally->program.seconds += untraced->seconds;
    tally->program.memory = fmax(tally->program.memory, untraced->memory);
    bool waits_with_memory =
        untraced->seconds >= INSTANT_SECONDS && untraced->memory > job->floor && !untraced->descendants->len;
    if (untraced->cpu_seconds >= INSTANT_SECONDS || waits_with_memory) {
        tally->busy_seconds += untraced->seconds;
        tally->busy_cpu_seconds += untraced->cpu_seconds;
    }
}

static bool matters(const struct tally *tally, const struct job *job)
{
    bool takes_time = tally->busy_seconds && tally->busy_seconds >= SHARE_OF_TIME * job->seconds &&
                      tally->busy_cpu_seconds >= SHARE_OF_TIME * job->work_seconds;
    bool takes_memory =
        tally->program.memory > fmax(FLOORS_FOR_A_TOTAL * job->floor, SHARE_OF_MEMORY * job->peak);
    return tally->could_be_the_job || takes_time || takes_memory;
}

static bool is_allowed(const char *program, char **allowed)
{
    g_autofree char *name = g_path_get_basename(program);
    return allowed && (g_strv_contains((const char *const *)allowed, name) ||
                       g_strv_contains((const char *const *)allowed, program));
}

void note_untraced(struct report *report, GPtrArray *judged, char **allowed)
{
    struct job job = measure_job(report);
    g_autoptr(GHashTable) by_program = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GPtrArray) tallies = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH (const struct untraced, untraced, report->run->untraced) {
        if (untraced->image &&
            g_ptr_array_find(judged, untraced->image, NULL)) /* its loss is listed already */
            continue;
        struct tally *tally = g_hash_table_lookup(by_program, untraced->start.program);
        if (!tally) {
            g_ptr_array_add(tallies, tally = g_new(struct tally, 1));
            *tally = (struct tally){.program.first = untraced};
            g_hash_table_insert(by_program, (void *)untraced->start.program, tally);
        }
        add_to_tally(tally, untraced, &job, report->run);
    }
    FOR_EACH (const struct tally, tally, tallies) {
        bool excused = is_allowed(tally->program.first->start.program, allowed);
        if (matters(tally, &job))
            add_remark(excused ? report->notes : report->losses,
                       (struct remark){excused ? REMARK_UNTRACED_ALLOWED : REMARK_UNTRACED,
                                       .program = tally->program});
        else if (tally->program.first->start.obstacle)
            g_ptr_array_add(report->small_untraced, (void *)tally->program.first);
    }
}
