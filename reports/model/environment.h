/* What a process ran on: the facts by which one machine differs from another. */
#ifndef MLEAK_MODEL_ENVIRONMENT_H
#define MLEAK_MODEL_ENVIRONMENT_H

#include "reports/model/run.h"

/* Both borrow from the run. A forked image has its parent's too. The caller frees the array. */
GPtrArray *settings_of(const struct image *image);  /* of struct setting, the latest of each name */
GPtrArray *libraries_of(const struct image *image); /* of struct library, by name */

/* The process that best stands for the job, or NULL: the largest that is part of it. */
const struct image *typical_image(const struct run *run);

/* For the caller to free. Each is NULL if the file has none. */
char *library_version(const struct library *library); /* from its name: "12.4.127" of libcudart.so.12.4.127 */
char *library_build_id(const struct library *library);

#endif
