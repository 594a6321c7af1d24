/* A Python loop, as reached through one stack. The shim looks at it whenever it records something within it.
 */
#ifndef MLEAK_MODEL_LOOP_H
#define MLEAK_MODEL_LOOP_H

#include "capture/history.h"
#include "reports/model/stack.h"

struct loop {
    const struct stack *stack; /* the innermost frame is at its header */
    struct loop *outer;        /* or NULL */
    const struct loop *source; /* that of a generator which it runs over, if that has a counter; or NULL */
    unsigned depth;            /* how many are around it */
    unsigned shows;            /* all that the stacks within it do */

    uint64_t first_tick, last_tick;
    uint64_t first_waited_ns, last_waited_ns; /* see a sample's `waited_ns` */
    uint64_t looks, runs, turns;
    uint64_t advances; /* with no counter: the looks that found it further on in its turn */
    bool has_counter;  /* its turns are by that, and not only those that were seen */
    bool is_brief;     /* its runs were too short to follow */
    bool has_backward_pass;

    struct mleak_point *history; /* `count` is the turns that were over; or NULL */
    uint32_t history_length;
};

static inline bool is_users_loop(const struct loop *loop)
{
    return loop->stack->frame->is_users;
}

#endif
