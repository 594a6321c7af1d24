#include "cpython/depths.h"

/* Before 3.9, a `finally` is entered at two depths. The lesser is that of a run without an exception. */
static int32_t lesser(int32_t one, int32_t other)
{
    return one < 0 || (other >= 0 && other < one) ? other : one;
}

static int32_t take_jump(struct cpython_depths *walk, int32_t target)
{
    for (uint32_t i = 0; i < walk->jump_count; i++) {
        if (walk->targets[i] == target) {
            int32_t depth = walk->depths[i];
            walk->targets[i] = walk->targets[--walk->jump_count];
            walk->depths[i] = walk->depths[walk->jump_count];
            return depth;
        }
    }
    return -1;
}

static void note_jump(struct cpython_depths *walk, int32_t target, int32_t depth)
{
    depth = lesser(depth, take_jump(walk, target));
    if (walk->jump_count < CPYTHON_MOST_JUMPS_AHEAD) {
        walk->targets[walk->jump_count] = target;
        walk->depths[walk->jump_count++] = (int16_t)depth;
    }
}

static int32_t depth_of_handler(const struct cpython_bytecode *bytecode, int32_t target)
{
    for (struct cpython_handler handler = {0}; cpython_next_handler(bytecode, &handler);)
        if (handler.target == target)
            return handler.depth;
    return -1;
}

bool cpython_step(const struct cpython_bytecode *bytecode, struct cpython_depths *walk)
{
    struct cpython_instruction *last = &walk->instruction;
    bool is_known = walk->depth >= 0;
    bool goes_on =
        last->kind != CPYTHON_OP_JUMP && last->kind != CPYTHON_OP_EXIT && last->kind != CPYTHON_OP_RERAISE;
    if (is_known && last->target > last->start)
        note_jump(walk, last->target, walk->depth + last->jump_effect);
    int32_t depth = lesser(is_known && goes_on ? walk->depth + last->effect : -1, take_jump(walk, last->end));
    if (depth < 0)
        depth = depth_of_handler(bytecode, last->end);
    walk->depth = depth <= INT16_MAX ? depth : -1;
    return cpython_decode(bytecode, last->end, &walk->instruction);
}
