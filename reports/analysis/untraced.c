#include "reports/analysis/untraced.h"

#include "reports/analysis/judge.h"
#include "reports/analysis/roles.h"

#include <math.h>

static const double SHARE_OF_TIME = 0.25, SHARE_OF_MEMORY = 0.1;
static const double INSTANT_SECONDS = 0.1; /* starting any program can take this long */

static const char *const causes[MLEAK_OBSTACLE_COUNT] = {
    [MLEAK_OBSTACLE_NONE] =
        "it, or a child of it, left no capture here. It may have failed to start, been given "
        "file capabilities or an MLEAK_DIR of its own, or lost access to the captures",
    [MLEAK_OBSTACLE_CLEARED] = "LD_PRELOAD or MLEAK_TREE was taken out of its environment. To put them back, "
                               "give mleak run --keep-preload, or set MLEAK_KEEP_PRELOAD=1",
    [MLEAK_OBSTACLE_STATIC] = "it is a static program, which ignores LD_PRELOAD. Link it dynamically",
    [MLEAK_OBSTACLE_SET_ID] = "it is set-user-id or set-group-id, and so ignores LD_PRELOAD. Start mleak as "
                              "the user and group that it runs as",
    [MLEAK_OBSTACLE_FOREIGN] = "it is built for another processor or C library than libmleak.so is",
    [MLEAK_OBSTACLE_OTHER_USER] =
        "it ran as another user, who cannot write to the captures. Start mleak as that user",
    [MLEAK_OBSTACLE_CONFINED] =
        "it restricted itself with seccomp or mlockall, so mleak stepped back. Turn that "
        "off for this run"};

static const char through_shell[] =
    "LD_PRELOAD or MLEAK_TREE was taken out of the environment before system() or "
    "popen(). Keep them there, or start it with subprocess or posix_spawn";

/* What was traced, to set the rest against. */
struct job {
    bool exists;
    double seconds, work_seconds, peak, floor;
};

/* All the starts of one program. */
struct tally {
    const struct untraced *first;
    guint count;
    double seconds, memory;
    double busy_seconds, busy_cpu_seconds; /* of the starts that were more than an instant's work */
    bool could_be_the_job, running, measured;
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
    tally->count++;
    if (is_only_a_launcher(untraced))
        return;
    tally->could_be_the_job |= could_be_the_job(untraced, job, run);
    tally->running |= untraced->running;
    tally->measured |= untraced->measured;
    tally->seconds += untraced->seconds;
    tally->memory = fmax(tally->memory, untraced->memory);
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
    bool takes_memory = tally->memory > fmax(FLOORS_FOR_A_TOTAL * job->floor, SHARE_OF_MEMORY * job->peak);
    return tally->could_be_the_job || takes_time || takes_memory;
}

static bool is_allowed(const char *program, char **allowed)
{
    g_autofree char *name = g_path_get_basename(program);
    return allowed && (g_strv_contains((const char *const *)allowed, name) ||
                       g_strv_contains((const char *const *)allowed, program));
}

static char *describe(const struct tally *tally, bool allowed)
{
    const struct start *start = &tally->first->start;
    g_autofree char *name = g_path_get_basename(start->program);
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%s was not traced", start->program);
    if (tally->count > 1)
        g_string_append_printf(text, ", %u times", tally->count);
    if (tally->running)
        g_string_append(text, ", and is still running");
    if (tally->measured)
        g_string_append_printf(text, " (%.1f s, %.0f MiB)", tally->seconds, tally->memory / (1 << 20));
    if (allowed)
        return g_string_free(g_string_append(text, ", which --allow-untraced permits"), false);
    bool by_shell = start->pid < 0 && start->obstacle == MLEAK_OBSTACLE_CLEARED;
    g_string_append_printf(text, ": %s", by_shell ? through_shell : causes[start->obstacle]);
    if (start->obstacle != MLEAK_OBSTACLE_CLEARED && !tally->first->is_root)
        g_string_append_printf(text, ". If it is no part of the job, give --allow-untraced %s", name);
    return g_string_free(text, false);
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
            *tally = (struct tally){.first = untraced};
            g_hash_table_insert(by_program, (void *)untraced->start.program, tally);
        }
        add_to_tally(tally, untraced, &job, report->run);
    }
    FOR_EACH (const struct tally, tally, tallies) {
        bool excused = is_allowed(tally->first->start.program, allowed);
        if (matters(tally, &job))
            g_ptr_array_add(excused ? report->notes : report->losses, describe(tally, excused));
        else if (tally->first->start.obstacle)
            g_ptr_array_add(report->small_untraced, (void *)tally->first);
    }
}
