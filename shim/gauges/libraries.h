/* The list of files that the process has loaded as code. Callers hold the tracker's lock and run on the side
 * stack. */
#ifndef MLEAK_GAUGES_LIBRARIES_H
#define MLEAK_GAUGES_LIBRARIES_H

#include <stdbool.h>

/* Records those that are new. Unless forced, does so at ever longer intervals. */
void libraries_survey(bool force);

/* After fork. */
void libraries_forget(void);

#endif
