#include "reports/analysis/clusters.h"

#include "common/scheduler.h"
#include "reports/model/process_names.h"

/* One step of a Slurm job. */
struct step_tally {
    GHashTable *seen; /* the numbers of its tasks that left a capture */
    unsigned count;
    bool was_launched; /* by an srun of this run */
};

static void step_tally_free(struct step_tally *step)
{
    g_hash_table_unref(step->seen);
    g_free(step);
}

static GHashTable *tally_steps(const struct run *run)
{
    GHashTable *steps =
        g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)step_tally_free);
    FOR_EACH (const struct image, image, run->images) {
        struct slurm_task task;
        /* Slurm's daemon starts a task, and is not traced. */
        if (image->origin || !find_slurm_task(image, &task))
            continue;
        struct step_tally *step = g_hash_table_lookup(steps, task.step);
        if (!step) {
            g_hash_table_insert(steps, g_strdup(task.step), step = g_new(struct step_tally, 1));
            *step = (struct step_tally){g_hash_table_new(NULL, NULL), .count = task.count};
        }
        g_hash_table_add(step->seen, GUINT_TO_POINTER(task.number));
        step->was_launched |= !image->is_root;
    }
    return steps;
}

static void note_missing_tasks(struct report *report)
{
    unsigned launches = 0, launched = 0;
    FOR_EACH (const struct image, image, report->run->images)
        launches += launches_step(image);
    g_autoptr(GHashTable) steps = tally_steps(report->run);
    g_autoptr(GList) tallies = g_hash_table_get_values(steps);
    struct remark ranks = {.kind = REMARK_MISSING_RANKS};
    for (const GList *at = tallies; at; at = at->next) {
        const struct step_tally *step = at->data;
        unsigned seen = g_hash_table_size(step->seen);
        launched += step->was_launched;
        /* A rank that reports on itself alone claims nothing about the others. */
        if (seen < step->count && (seen > 1 || step->was_launched)) {
            ranks.count += step->count - seen;
            ranks.total += step->count;
        }
    }
    if (ranks.count)
        add_remark(report->losses, ranks);
    if (launched < launches)
        add_remark(report->losses,
                   (struct remark){REMARK_MISSING_STEPS, .count = launches - launched, .total = launches});
}

static void note_submission(struct report *report)
{
    const struct image *submitter = NULL;
    FOR_EACH (const struct image, image, report->run->images) {
        if (submits_jobs(image->executable))
            submitter = image;
        else if (is_part_of_job(image))
            return;
    }
    if (submitter)
        add_remark(report->losses, (struct remark){.kind = REMARK_ONLY_SUBMITTED});
}

static bool joined_ray(const struct image *image)
{
    FOR_EACH (const struct site, site, image->sites)
        if (site->stack && site->stack->shows & SHOWS_RAY_CONNECTION)
            return true;
    return false;
}

/* Each node's workers are children of its raylet. */
static void note_unseen_ray(struct report *report)
{
    bool has_joined = false;
    FOR_EACH (const struct image, image, report->run->images) {
        if (g_str_has_suffix(image->executable, "/raylet"))
            return;
        has_joined = has_joined || (is_part_of_job(image) && !image->from_snapshots && joined_ray(image));
    }
    if (has_joined)
        add_remark(report->losses, (struct remark){.kind = REMARK_UNSEEN_RAY});
}

void note_cluster_gaps(struct report *report)
{
    if (report->run->is_partial)
        return;
    /* Until the end, a task may only be waiting for its turn. */
    if (command_has_ended(report->run))
        note_missing_tasks(report);
    note_submission(report);
    note_unseen_ray(report);
}
