/* Finds the programs that were started and left no capture, and what each used. */
#ifndef MLEAK_LOAD_UNTRACED_H
#define MLEAK_LOAD_UNTRACED_H

#include "reports/model/run.h"

/* Needs the run's processes. With `live`, also looks at those that are still running on this machine. */
void find_untraced(struct run *run, const GArray *outcomes, bool live);

/* Whether a process has ended just after starting a child, which is alive and has yet to begin its capture.
 */
bool awaits_a_capture(const struct run *run);

#endif
