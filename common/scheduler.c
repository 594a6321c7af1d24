#include "common/scheduler.h"

#include "common/system.h"

#include <stdio.h>
#include <string.h>

#define ID_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-"

/* The first row whose `sign` and `id` are set decides. A batch scheduler may itself run in pods. */
static const struct scheduler {
    const char *sign, *id, *index, *directory;
} schedulers[] = {
    {"SLURM_ARRAY_TASK_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID", "SLURM_SUBMIT_DIR"},
    {"SLURM_JOB_ID", "SLURM_JOB_ID", NULL, "SLURM_SUBMIT_DIR"},
    {"PBS_JOBID", "PBS_JOBID", NULL, "PBS_O_WORKDIR"},
    {"LSB_JOBID", "LSB_JOBID", NULL, "LS_SUBCWD"},
    {"SGE_O_WORKDIR", "JOB_ID", NULL, "SGE_O_WORKDIR"},
    {"KUBERNETES_SERVICE_HOST", "HOSTNAME", NULL, NULL},
};

static struct scheduled_job job_of(const struct scheduler *scheduler)
{
    const char *index = scheduler->index ? variable(scheduler->index) : NULL;
    const char *directory = scheduler->directory ? variable(scheduler->directory) : NULL;
    struct scheduled_job job = {.directory = directory && directory[0] == '/' ? directory : NULL};
    snprintf(job.id, sizeof job.id, "%s%s%s", variable(scheduler->id), index ? "_" : "", index ? index : "");
    make_job_id_safe(job.id);
    return job;
}

struct scheduled_job scheduled_job(void)
{
    for (size_t i = 0; i < sizeof schedulers / sizeof *schedulers; i++)
        if (variable(schedulers[i].sign) && variable(schedulers[i].id))
            return job_of(&schedulers[i]);
    return (struct scheduled_job){0};
}

void make_job_id_safe(char *id)
{
    for (char *letter = id; *(letter += strspn(letter, ID_LETTERS));)
        *letter = '-';
}

bool submits_jobs(const char *path)
{
    const char *name = basename(path);
    return strcmp(name, "sbatch") == 0 || strcmp(name, "qsub") == 0 || strcmp(name, "bsub") == 0;
}
