#include "reports/analysis/gaps.h"

#include "reports/analysis/clusters.h"
#include "reports/support/text.h"

static void note_losses(struct report *report, GPtrArray *judged)
{
    for (unsigned loss = 0; loss < MLEAK_LOSS_COUNT; loss++) {
        struct remark remark = {REMARK_CAPTURE_LOSS, .loss = loss};
        FOR_EACH (struct image, image, judged) {
            /* An exec writes everything out first. */
            bool excused = loss == MLEAK_LOSS_UNWRITTEN && image->end == MLEAK_END_REPLACED;
            if (has_loss(image, loss) && !excused && !remark.count++)
                remark.pid = image->pid;
        }
        if (remark.count)
            add_remark(report->losses, remark);
    }
    FOR_EACH (struct image, image, judged)
        if (image->has_unknown_facts)
            add_remark_once(report->losses, (struct remark){.kind = REMARK_UNKNOWN_FACTS});
}

/* The interpreter frees what it allocates, unless a count of references is wrong; that grows, and is seen. */
static bool could_be_lost(const struct site *site)
{
    const struct module *module = site->stack ? site->stack->frame->module : NULL;
    bool is_interpreters = site->stack && (site->stack->frame->python || (module && module->is_interpreter));
    return site->resource == MLEAK_HEAP && !site->pool && !is_interpreters && !site->is_startup &&
           !site->is_loaders;
}

void note_missed_search(const struct judge *judge, struct report *report)
{
    const struct image *image = judge->image;
    if (image->search_finished || image->losses || image != image->process->image || image->from_snapshots ||
        image->process->untraced_exec || image->process->end == END_RUNNING)
        return;
    double held = 0;
    FOR_EACH (const struct site, site, image->sites)
        if (could_be_lost(site) && !g_hash_table_contains(judge->blamed, site))
            held += (double)site->held.bytes;
    bool is_much = held > FLOORS_FOR_A_TOTAL * judge->floor_bytes;
    /* Pools end their workers with a signal as a matter of course. */
    bool leads = image->role == ROLE_MAIN || image->role == ROLE_RANK;
    if (!leads && !is_much)
        return;
    bool by_signal = image->process->end == END_KILLED || image->search_begun;
    struct remark remark = {by_signal ? REMARK_SEARCH_MISSED_BY_SIGNAL : REMARK_SEARCH_MISSED_BY_EXIT,
                            .role = leads ? image->role : ROLE_WORKER};
    add_remark_once(leads && is_much ? report->losses : report->notes, remark);
}

static bool ends_with_its_parent(const struct image *image)
{
    for (char **argument = image->command; *argument && !image->is_forked; argument++)
        if (contains_any(*argument, service_arguments))
            return true;
    return false;
}

static void note_daemons(struct report *report, GPtrArray *judged)
{
    if (!command_has_ended(report->run))
        return;
    bool has_job = judged->len > 0;
    FOR_EACH (const struct process, process, report->run->processes) {
        const struct image *image = process->image;
        bool counts = is_part_of_job(image) || (!has_job && image->role == ROLE_LAUNCHER);
        if (process->end != END_RUNNING || process->untraced_exec || !counts || ends_with_its_parent(image))
            continue;
        add_remark(report->losses, (struct remark){REMARK_DAEMON, .pid = image->pid});
        return;
    }
}

static void note_unobserved_growth(struct report *report)
{
    FOR_EACH (const struct finding, finding, report->findings)
        if (finding->unobserved)
            add_remark_once(report->losses, (struct remark){.kind = REMARK_UNOBSERVED_GROWTH});
}

/* For when no start was recorded, as in captures of version 1. */
static void note_unknown_programs(struct report *report)
{
    const struct run *run = report->run;
    if (!run->images->len && !run->untraced->len && !report->losses->len)
        add_remark(report->losses, (struct remark){.kind = REMARK_NOTHING_RECORDED});
    bool root_is_listed = false;
    FOR_EACH (const struct untraced, untraced, run->untraced)
        root_is_listed |= untraced->is_root;
    FOR_EACH (struct process, process, run->processes)
        if (process->untraced_exec && process->is_root && !root_is_listed)
            add_remark(report->losses, (struct remark){REMARK_UNTRACED_EXEC, .pid = process->image->pid});
}

static void note_unknown_python(struct report *report, GPtrArray *judged)
{
    FOR_EACH (struct image, image, judged)
        if (image->python_unreadable)
            add_remark_once(report->notes, (struct remark){REMARK_UNREADABLE_PYTHON,
                                                           .python_version = image->python_version});
}

static void note_unreadable_keepers(struct report *report, GPtrArray *judged)
{
    struct remark remark = {.kind = REMARK_UNREADABLE_KEEPERS};
    FOR_EACH (struct image, image, judged)
        if (image->keepers_problem && !remark.count++)
            remark.text = image->keepers_problem;
    if (remark.count)
        add_remark(report->notes, remark);
}

void note_gaps(struct report *report, GPtrArray *judged)
{
    FOR_EACH (char, message, report->run->unreadable)
        add_remark(report->losses, (struct remark){REMARK_VERBATIM, .text = message});
    FOR_EACH (char, message, report->run->unrecorded)
        add_remark(report->losses, (struct remark){REMARK_VERBATIM, .text = message});
    note_unknown_programs(report);
    note_losses(report, judged);
    note_daemons(report, judged);
    note_cluster_gaps(report);
    note_unobserved_growth(report);
    note_unknown_python(report, judged);
    note_unreadable_keepers(report, judged);
}
