/* What schedulers and frameworks call a process. */
#ifndef MLEAK_MODEL_PROCESS_NAMES_H
#define MLEAK_MODEL_PROCESS_NAMES_H

#include "reports/model/run.h"

/* One of the processes that an srun started. */
struct slurm_task {
    char step[64]; /* "JOB.STEP" */
    unsigned number, count;
};

/* Whether a setting says which process this is, and so is no part of its environment. */
bool names_a_process(const struct setting *setting);

/* The scheduler's id for its job, or NULL. */
const char *job_id_of(const struct image *image);

bool is_in_job_array(const struct image *image);

/* The task that it is, or descends from. Returns false if there is none. */
bool find_slurm_task(const struct image *image, struct slurm_task *task);

/* Whether it is an srun that was asked to start tasks. */
bool launches_step(const struct image *image);

/* The class of the Ray actor that it runs, or NULL. The caller frees it. */
char *actor_of(const struct image *image);

#endif
