/* A library's own threads have none of the user's lines on their stacks. The line that they work for is on
 * another thread's. Callers hold the tracker's lock. */
#ifndef MLEAK_STACK_REQUESTER_H
#define MLEAK_STACK_REQUESTER_H

#include "capture/format.h"

/* Records, as a stack of one frame, the user's line that is running or waiting on another thread. Returns 0
 * if there is none, or several could be meant. It takes some tens of microseconds. */
mleak_ref requester_record(void);

#endif
