/* Works out what became of the processes that a scheduler started, and that no traced parent waited for. */
#ifndef MLEAK_LOAD_SCHEDULED_ENDS_H
#define MLEAK_LOAD_SCHEDULED_ENDS_H

#include "reports/model/run.h"

/* Follows the settling of each process's end from its own capture. */
void settle_scheduled_processes(struct run *run);

#endif
