/* Marks the moments at which the process had most host memory and most GPU memory, and keeps what each site
 * held then. Callers hold the tracker's lock.
 *
 * A resource's own total will not do for the host. It counts pages that were never touched, and the heap and
 * the mappings have their highest totals at different moments. So resident memory decides. */
#ifndef MLEAK_SITES_PEAKS_H
#define MLEAK_SITES_PEAKS_H

#include "capture/format.h"

#include <stdbool.h>

void peaks_start(void);

/* What all sites hold on the host. */
int64_t host_total(void);

/* Before a site loses bytes, unless they only pass to another site. The top of a climb is known only then. */
void peaks_before_fall(const struct mleak_site *site, int64_t bytes);

/* Before any change to a site's counters. */
void peaks_before_change(struct mleak_site *site, int64_t added_bytes, int64_t added_count);

/* With the text of /proc/self/status, when the mappings have just been measured. */
void peaks_offer_status(const char *status);

/* The same, but reads it. */
void peaks_look(void);

/* Whether so much host memory could move the mark. */
bool peaks_would_notice(uint64_t bytes);

/* Whether all that the site has freed since the mark was held at it. */
bool site_has_only_fallen(const struct mleak_site *site);

/* Takes pages that were never touched off what the site held at the mark. */
void peaks_discount(struct mleak_site *site, uint64_t bytes);

#endif
