#ifndef MLEAK_ANALYSIS_ROLES_H
#define MLEAK_ANALYSIS_ROLES_H

#include "reports/model/run.h"

/* Decides which images are the job, and which only start it or are called by it. */
void assign_roles(struct run *run);

/* Whether a program's business is to start others. */
bool is_launchers_name(const char *path);

/* Whether the image, which may be NULL, is a build tool or was started beneath one. */
bool is_part_of_build(const struct image *image);

#endif
