#include "reports/analysis/gaps.h"

static void note_losses(struct report *report, GPtrArray *judged)
{
    for (unsigned loss = 0; loss < MLEAK_LOSS_COUNT; loss++) {
        int first = 0, count = 0;
        FOR_EACH (struct image, image, judged) {
            /* An exec writes everything out first. */
            bool excused = loss == MLEAK_LOSS_UNWRITTEN && image->end == MLEAK_END_REPLACED;
            if (has_loss(image, loss) && !excused && !count++)
                first = image->pid;
        }
        g_autofree char *others = count > 1 ? g_strdup_printf(" (and %d more)", count - 1) : g_strdup("");
        if (count)
            g_ptr_array_add(report->losses,
                            g_strdup_printf("process %d%s: %s", first, others, mleak_loss_explanation(loss)));
    }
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
    if (image->search_finished || image->losses || image != image->process->image || image->is_excerpt ||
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
    const char *subject = image->role == ROLE_MAIN   ? "the job"
                          : image->role == ROLE_RANK ? "a rank"
                                                     : "a worker";
    g_autofree char *message = g_strdup_printf(
        "lost blocks were not sought in %s, as %s", subject,
        image->process->end == END_KILLED || image->search_begun
            ? "a signal ended it; to have them sought, let it finish, or handle the signal and exit"
            : "it ended without calling libc's exit; to have them sought, make it call that, as C.exit does "
              "in Go");
    add_once(leads && is_much ? report->losses : report->notes, message);
}

/* Python's own servants, which wait for their parent to end. */
static bool ends_with_its_parent(const struct image *image)
{
    for (char **argument = image->command; *argument && !image->is_forked; argument++)
        if (strstr(*argument, ".resource_tracker import") ||
            strstr(*argument, "multiprocessing.forkserver import"))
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
        g_ptr_array_add(
            report->losses,
            g_strdup_printf("the command has ended, but process %d of the job is still running; keep "
                            "the job in the foreground, or run mleak check when it has ended",
                            image->pid));
        return;
    }
}

static void note_unobserved_growth(struct report *report)
{
    FOR_EACH (const struct finding, finding, report->findings) {
        if (finding->unobserved) {
            add_once(report->losses,
                     "memory grew while the job called nothing that mleak watches, so a leak cannot "
                     "be told from a load; call mleak_step() in its loop, or set --max-growth");
        }
    }
}

/* For when no start was recorded, as in captures of version 1. */
static void note_unknown_programs(struct report *report)
{
    const struct run *run = report->run;
    if (!run->images->len && !run->untraced->len && !report->losses->len)
        g_ptr_array_add(report->losses,
                        g_strdup("nothing was recorded: a static or set-user-id program ignores LD_PRELOAD"));
    bool root_is_listed = false;
    FOR_EACH (const struct untraced, untraced, run->untraced)
        root_is_listed |= untraced->is_root;
    FOR_EACH (struct process, process, run->processes)
        if (process->untraced_exec && process->is_root && !root_is_listed)
            g_ptr_array_add(
                report->losses,
                g_strdup_printf("process %d went on as a program that was not traced: it is static or "
                                "set-user-id, or LD_PRELOAD was cleared",
                                process->image->pid));
}

static void note_unknown_python(struct report *report, GPtrArray *judged)
{
    FOR_EACH (struct image, image, judged) {
        unsigned version = image->python_version;
        g_autofree char *note =
            g_strdup_printf("this build of Python %u.%u is not one that mleak can read, so stacks are native "
                            "only and imports count as work",
                            version / 100, version % 100);
        if (image->python_unreadable)
            add_once(report->notes, note);
    }
}

void note_gaps(struct report *report, GPtrArray *judged)
{
    FOR_EACH (char, message, report->run->unreadable)
        g_ptr_array_add(report->losses, g_strdup(message));
    FOR_EACH (char, message, report->run->unrecorded)
        g_ptr_array_add(report->losses, g_strdup(message));
    note_unknown_programs(report);
    note_losses(report, judged);
    note_daemons(report, judged);
    note_unobserved_growth(report);
    note_unknown_python(report, judged);
}
