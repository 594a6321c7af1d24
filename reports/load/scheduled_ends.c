#include "reports/load/scheduled_ends.h"

#include "common/system.h"
#include "reports/model/process_names.h"

/* Nothing traced waits for Slurm's tasks, and one on another node may only seem to be running. None outlives
 * its srun. */
static void end_tasks_with_srun(struct run *run)
{
    const struct image *srun = NULL;
    FOR_EACH (const struct process, process, run->processes) {
        if (launches_step(process->image) && process->end == END_RUNNING)
            return;
        srun = launches_step(process->image) ? process->image : srun;
    }
    FOR_EACH (struct process, process, run->processes) {
        struct slurm_task task, own = {0};
        if (!srun || process->end != END_RUNNING || !find_slurm_task(process->image, &task))
            continue;
        find_slurm_task(srun, &own); /* it may have been called from a step's shell */
        if (strcmp(task.step, own.step) != 0)
            process->end = END_KILLED;
    }
}

/* A shell collects each child at once. So one whose srun has failed uncollected went with it. */
static bool died_with_its_srun(const struct process *script)
{
    if (!g_str_has_suffix(script->image->executable, "sh"))
        return false;
    FOR_EACH (const struct process, child, script->children) {
        if (!launches_step(child->image) || child->end != END_EXITED || !child->status)
            continue;
        bool was_collected = false;
        FOR_EACH (const struct outcome, outcome, script->image->outcomes)
            was_collected |= outcome->pid == child->image->pid;
        if (!was_collected)
            return true;
    }
    return false;
}

/* Nothing traced waits for a batch script either, and it takes no readings while it waits for its commands.
 */
static void settle_batch_script(struct process *script, const struct run *run)
{
    const struct image *image = script->image;
    if (!script->is_root || script->outcome || image->end != MLEAK_END_NONE || image->python_version ||
        !job_id_of(image))
        return;
    if (script->end == END_RUNNING && image->machine != machine_identity() && died_with_its_srun(script))
        script->end = END_KILLED;
    FOR_EACH (const struct image, other, run->images) {
        struct slurm_task task;
        bool is_beneath = image->rank < 0 && g_strcmp0(job_id_of(other), job_id_of(image)) == 0 &&
                          find_slurm_task(other, &task);
        for (const struct process *at = other->process; at && !is_beneath; at = at->parent)
            is_beneath = at == script;
        if (is_beneath && last_seen_ns(other) > script->started_ns + script->duration_ns)
            script->duration_ns = last_seen_ns(other) - script->started_ns;
    }
}

/* A report is headed by its first process. Of a job's commands, that should not be the `mkdir`. */
static void lead_with_longest_command(GPtrArray *processes)
{
    guint longest = 0;
    struct process **all = (struct process **)processes->pdata;
    if (!processes->len || !all[0]->is_root || all[0]->image->rank >= 0 || !job_id_of(all[0]->image))
        return;
    for (guint i = 1; i < processes->len; i++)
        if (all[i]->is_root && !all[i]->parent && all[i]->duration_ns > all[longest]->duration_ns)
            longest = i;
    g_ptr_array_insert(processes, 0, g_ptr_array_steal_index(processes, longest));
}

void settle_scheduled_processes(struct run *run)
{
    end_tasks_with_srun(run);
    FOR_EACH (struct process, process, run->processes)
        settle_batch_script(process, run);
    lead_with_longest_command(run->processes);
}
