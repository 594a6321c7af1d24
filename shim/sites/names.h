/* Examples of what a site's handles are called, and what all their names share. Callers hold the tracker's
 * lock. */
#ifndef MLEAK_SITES_NAMES_H
#define MLEAK_SITES_NAMES_H

#include "capture/format.h"

void site_add_name(struct mleak_site *site, const char *name);

#endif
