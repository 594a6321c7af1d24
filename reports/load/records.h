#ifndef MLEAK_LOAD_RECORDS_H
#define MLEAK_LOAD_RECORDS_H

#include "reports/model/run.h"

/* Fills in the image from the `length` bytes at image->header, whose header has been checked.
 * Returns NULL, or what is wrong; the caller frees that. */
char *read_records(struct run *run, struct image *image, size_t length);

#endif
