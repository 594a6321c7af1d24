#include "shim/process/scheduled.h"

#include "common/folder.h"
#include "common/scheduler.h"
#include "common/system.h"
#include "shim/base/notice.h"
#include "shim/base/options.h"
#include "shim/gauges/settings.h"
#include "shim/process/tree.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

static bool is_in_default_directory(const char *folder)
{
    static char directory[PATH_MAX];
    default_directory(directory);
    size_t length = strlen(directory);
    return !variable("MLEAK_DIR") && strncmp(folder, directory, length) == 0 && folder[length] == '/';
}

static void point_to_report(const char *id, const char *folder, bool is_temporary)
{
    const char *quote = !strpbrk(folder, " \t\"'\\$`&|;<>()*?[") ? "" : strchr(folder, '\'') ? "\"" : "'";
    const char *warning = " in a temporary folder, which may not outlast it; set MLEAK_DIR to one that does";
    notice("recording job %s%s. If it is killed, run: mleak report %s%s%s", id, is_temporary ? warning : "",
           quote, folder, quote);
}

static void note_slurm_task(void)
{
    const char *id = variable("SLURM_JOB_ID"), *step = variable("SLURM_STEP_ID"),
               *number = variable("SLURM_PROCID"), *count = variable("SLURM_STEP_NUM_TASKS");
    char task[64];
    if (id && step && number && count) {
        snprintf(task, sizeof task, "%s.%s %s %s", id, step, number, count);
        settings_note(TASK_SETTING, task);
    }
}

void scheduled_start(const char *executable)
{
    static char folder[PATH_MAX], no_tree[] = TREE_VARIABLE "=";
    /* The job gets this environment, and would wait in vain for a root that has gone to report on it. */
    if (submits_jobs(executable))
        tree_export(no_tree);
    struct scheduled_job job = scheduled_job();
    if (!job.id[0])
        return;
    settings_note(JOB_SETTING, job.id);
    note_slurm_task();
    /* Old runs are deleted from there, which would leave the links dangling. */
    bool is_temporary = is_in_default_directory(tree_folder());
    bool is_listed = !is_temporary && list_under_job(tree_folder(), job.id, folder);
    /* At a terminal, the owner sees the job end and can ask for the newest run. */
    if (tree_is_root() && options.report && tree_rank() <= 0 && !isatty(STDERR_FILENO))
        point_to_report(job.id, is_listed ? folder : tree_folder(), is_temporary);
}
