/* Where Python code came from, when its file name does not say. Callers hold the tracker's lock. */
#ifndef MLEAK_STACK_PYTHON_FILES_H
#define MLEAK_STACK_PYTHON_FILES_H

#include "capture/format.h"

/* Records the frame that lies at that address, in any thread. One in a notebook's cell, or in a function that
 * cloudpickle sent, gets a longer record. Returns 0 if there is no room. */
mleak_ref python_record_with_origin(uintptr_t frame, struct mleak_python_frame plain);

#endif
