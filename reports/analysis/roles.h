#ifndef MLEAK_ANALYSIS_ROLES_H
#define MLEAK_ANALYSIS_ROLES_H

#include "reports/model/run.h"

/* Decides which images are the job, and which only start it or are called by it. */
void assign_roles(struct run *run);

#endif
