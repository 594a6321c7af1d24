/* The program's thread may have almost no stack left, so work that needs much of it runs on ours. */
#ifndef MLEAK_BASE_SIDE_STACK_H
#define MLEAK_BASE_SIDE_STACK_H

#include <stdbool.h>
#include <stdint.h>

bool side_stack_start(void);

/* Runs `work` on the side stack with signals blocked, since a handler must not find itself there. There is
 * one side stack: callers hold the tracker's lock. Calls may nest. */
void run_on_side_stack(void (*work)(void *), void *argument);

/* For long work there: delivers the signals that are waiting, with their handlers on the program's own stack.
 * Returns them as a mask, in which signal N is bit N - 1. */
uint64_t side_stack_deliver_signals(void);

/* After fork: another thread may have been using the stack. */
void side_stack_forget(void);

bool side_stack_contains(uintptr_t address);
uintptr_t side_stack_end(void);

#endif
