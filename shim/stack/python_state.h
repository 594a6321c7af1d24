/* What this thread's interpreter is in the middle of. Its pointers may be stale here, as a frame is unwound
 * or a greenlet is switched to, so each page is probed before it is read. Callers hold the tracker's lock. */
#ifndef MLEAK_STACK_PYTHON_STATE_H
#define MLEAK_STACK_PYTHON_STATE_H

#include "cpython/counters.h"
#include "shim/stack/python_frames.h"

enum python_freeing { PYTHON_NOT_RUNNING, PYTHON_DROPS, PYTHON_RETURNS };

/* Why a block that is being freed now is. */
enum python_freeing python_freeing(void);

/* The loops that the frame is in, outermost first. Valid until the next call. */
const struct cpython_loop *python_loops(const struct python_frame *frame, size_t *count);

bool python_read_counter(const struct python_frame *frame, const struct cpython_loop *loop,
                         struct cpython_count *count);

#endif
