#ifndef MLEAK_LOAD_SITES_H
#define MLEAK_LOAD_SITES_H

#include "reports/load/reader.h"

/* Reads a site with its history and names. Returns its record, or NULL if they make no sense. */
const void *read_site(struct reader *reader, const struct mleak_site *record);

/* Returns the loop, or NULL likewise. */
const void *read_loop(struct reader *reader, const struct mleak_loop *record);

#endif
