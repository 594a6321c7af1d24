#ifndef MLEAK_LOAD_RECORDS_H
#define MLEAK_LOAD_RECORDS_H

#include "reports/load/header.h"
#include "reports/model/run.h"

/* Fills in the rest of an image whose header has been decoded. Nothing is left pointing into `bytes`.
 * `keepers` is the file beside it, or NULL. Returns NULL, or what is wrong; the caller frees that. */
char *read_records(struct run *run, struct image *image, const void *bytes, size_t length,
                   const struct contents *contents, GBytes *keepers);

#endif
