/* The program's thread may have almost no stack left, so work that needs much of it runs on ours. */
#ifndef MLEAK_BASE_SIDE_STACK_H
#define MLEAK_BASE_SIDE_STACK_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

bool side_stack_start(void);

/* Runs `work` on the side stack with signals blocked, since a handler must not find itself there. There is
 * one side stack: callers hold the tracker's lock. Calls may nest. */
void run_on_side_stack(void (*work)(void *), void *argument);

/* For long work there: delivers the signals that are waiting, with their handlers on the program's own stack.
 * Returns them as a mask. */
uint64_t side_stack_deliver_signals(void);

#define SIGNAL_BIT(number) ((uint64_t)1 << ((number)-1))

/* These end such work: a handler may only set a flag, as Python's do, and the program must then get to read
 * it. Timers' and children's signals are no reason to give up. */
#define REQUESTS_TO_STOP (SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGQUIT) | SIGNAL_BIT(SIGTERM))

/* After fork: another thread may have been using the stack. */
void side_stack_forget(void);

bool side_stack_contains(uintptr_t address);
uintptr_t side_stack_end(void);

#endif
