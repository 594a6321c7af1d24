/* What a scheduler's variables say of the job that the caller is in. Nothing here allocates. */
#ifndef MLEAK_COMMON_SCHEDULER_H
#define MLEAK_COMMON_SCHEDULER_H

#include <stdbool.h>

/* A capture's settings that say which process it is, and not how it was set up. */
#define JOB_SETTING "job"
#define TASK_SETTING "task" /* of a Slurm step: "JOB.STEP NUMBER COUNT" */
#define TITLE_SETTING "title"

enum { JOB_ID_SIZE = 96 };

struct scheduled_job {
    char id[JOB_ID_SIZE];  /* as its owner knows it, and fit for a file's name; empty outside a job */
    const char *directory; /* that it was submitted from, or NULL */
};

struct scheduled_job scheduled_job(void);

/* Replaces whatever a file's name or a shell would take amiss. */
void make_job_id_safe(char *id);

/* Whether the program hands a job to a scheduler, which starts it later and elsewhere. */
bool submits_jobs(const char *path);

#endif
