/* Reads the records that are neither stacks nor sites. Each function returns NULL for one that makes no
 * sense. */
#ifndef MLEAK_LOAD_SURROUNDINGS_H
#define MLEAK_LOAD_SURROUNDINGS_H

#include "reports/load/reader.h"

const void *read_pool(struct reader *reader, const struct mleak_pool *record);
const void *read_failure(struct reader *reader, const struct mleak_failure *record);
const void *read_library(struct reader *reader, const struct mleak_library *record);
const void *read_setting(struct reader *reader, const struct mleak_setting *record);

#endif
