/* Reads the records of pools and of the driver. */
#ifndef MLEAK_LOAD_POOLS_H
#define MLEAK_LOAD_POOLS_H

#include "reports/load/reader.h"

/* These return NULL for a record that makes no sense. */
const void *read_pool(struct reader *reader, const struct mleak_pool *record);
const void *read_failure(struct reader *reader, const struct mleak_failure *record);

/* A refusal is rewritten in place, so it may refer to sites that come after it. It is checked in its turn,
 * and added to the image once all records have been read. */
bool refusal_is_valid(const struct reader *reader, const struct mleak_refusal *record);
void add_refusal(struct reader *reader, const struct mleak_refusal *record);

#endif
