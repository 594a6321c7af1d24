/* Finds the site of the calling thread's stack, and counts that as an event. Callers hold the tracker's lock.
 */
#ifndef MLEAK_TRACKER_ATTRIBUTION_H
#define MLEAK_TRACKER_ATTRIBUTION_H

#include "capture/format.h"

struct mleak_site *tracker_site_in_pool(enum mleak_resource resource, mleak_ref pool);

struct mleak_site *tracker_site_of_object(void); /* one of Python's small ones */

static inline struct mleak_site *tracker_site_here(enum mleak_resource resource)
{
    return tracker_site_in_pool(resource, 0);
}

/* What other threads allocate for this backward pass is then charged to the calling thread's line. */
void tracker_note_waiting_call(const void *task);

/* Notes what the program is doing and which loops it is in, as finding a site would. */
void tracker_glance(void);

#endif
