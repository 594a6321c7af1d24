#ifndef MLEAK_LOAD_SITES_H
#define MLEAK_LOAD_SITES_H

#include "reports/load/reader.h"

/* Reads a site with its history and names. Returns its record, or NULL if they make no sense. */
const void *read_site(struct reader *reader, const struct mleak_site *record);

/* Call it when all records have been read, as a site is older than the statement that empties it, and than
 * its requester. */
void add_later_stacks(struct reader *reader);

/* Likewise, for a site that has been read. NULL if it has none. */
const struct stack *requester_of(const struct reader *reader, mleak_ref site);

/* Returns the loop, or NULL likewise. */
const void *read_loop(struct reader *reader, const struct mleak_loop *record);

/* Once all sites have been read: those that the header refers to. */
void find_latest_sites(struct reader *reader);

#endif
