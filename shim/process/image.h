/* A process image is one program in one process: it begins at exec or fork, and has a capture of its own. */
#ifndef MLEAK_PROCESS_IMAGE_H
#define MLEAK_PROCESS_IMAGE_H

#include "capture/format.h"

#include <stdbool.h>

/* Creates the capture and starts recording. On failure, sets errno and leaves the tracker stopped. */
bool image_begin(const char *executable, uint32_t flags);

/* In the child of a fork. */
void image_begin_forked(void);

/* The program has begun to exit; destructors and exit handlers have yet to run. */
void image_begin_exit(void);

/* Completes the capture and, in a tree's root, shows the report. Safe in a signal handler and a vfork child.
 */
void image_finish(enum mleak_end end, int status);

/* Each stops recording for good, and says why. The first also stops the shim's own system calls, and the
 * second unmaps its tables. */
void image_confine(void);
void image_give_up_memory(void);

/* Around an exec, which returns only if it fails. */
void image_before_exec(void);
void image_after_failed_exec(void);

#endif
