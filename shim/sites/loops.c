#include "shim/sites/loops.h"

#include "shim/base/thread.h"
#include "shim/clock/epochs.h"
#include "shim/sites/history.h"
#include "shim/stack/python_state.h"
#include "shim/stack/stack.h"

enum { NO_LOOP = 1, FIRST_LOOP, DEEPEST_NEST = 16, RUNS_ON_TRIAL = 32, LOOKS_PER_RUN = 4 };

/* Where a frame is. All of a loop further in counts as one place, whose turns are its own. */
struct place {
    uint64_t code;
    long offset;
};

struct loop {
    mleak_ref record;
    uint32_t outer; /* a number in the table */
    uint32_t depth; /* of its frame, from the outermost */
    struct cpython_loop shape;
    /* At the last look: */
    struct cpython_count count;
    struct place own, callee;
    uint64_t outer_turns;
};

static struct loop *loop_at(const struct loop_table *table, uint32_t number)
{
    return number < FIRST_LOOP ? NULL : (struct loop *)table->loops.items + number;
}

/* `frames` are the loop's own and its callers. */
static mleak_ref record_header(const struct python_frame *frames, size_t count, long start)
{
    static struct stack stack;
    struct python_frame header = frames[0];
    header.offset = start;
    for (stack.depth = 0; stack.depth < count; stack.depth++)
        stack.frames[stack.depth] = python_frame_record(stack.depth ? &frames[stack.depth] : &header);
    return stack_record(&stack);
}

static uint32_t add_loop(struct loop_table *table, struct loop loop, const struct python_frame *frames)
{
    uint32_t number = FIRST_LOOP + table->count;
    const struct loop *outer = loop_at(table, loop.outer);
    struct mleak_loop record = {.stack = record_header(frames, loop.depth + 1, loop.shape.start),
                                .outer = outer ? outer->record : 0,
                                .first_tick = capture->now.tick,
                                .last_tick = capture->now.tick,
                                .first_waited_ns = capture->now.waited_ns};
    if (!record.stack || !vector_reserve(&table->loops, (number + 1) * sizeof loop) ||
        !(loop.record = capture_append(MLEAK_RECORD_LOOP, &record, sizeof record, sizeof record)))
        return 0;
    table->count++;
    *loop_at(table, number) = loop;
    return number;
}

/* Callers are told apart by their lines, as one call's offset changes when Python specialises it. */
SLOW_PATH static uint32_t find_innermost(struct loop_table *table, const struct python_frame *frames,
                                         size_t count)
{
    uint32_t innermost = NO_LOOP, room = DEEPEST_NEST;
    uint64_t callers = 1;
    for (uint32_t depth = 0; depth < count && room; depth++) {
        const struct python_frame *frame = &frames[count - 1 - depth];
        size_t nested;
        const struct cpython_loop *shapes = python_loops(frame, &nested);
        for (size_t i = 0; i < nested && room; i++, room--) {
            uint64_t key =
                mleak_mix(mleak_mix(callers, innermost), frame->code_key + (uint64_t)shapes[i].start) | 1;
            uint32_t number = map_get(&table->by_header, key);
            if (!number) {
                number = add_loop(
                    table, (struct loop){.outer = innermost, .depth = depth, .shape = shapes[i]}, frame);
                if (!number || !map_put(&table->by_header, key, number))
                    return innermost;
            }
            innermost = number;
        }
        callers = mleak_mix(callers, python_frame_record(frame));
    }
    return innermost;
}

static void follow_counter(struct loop *loop, struct mleak_loop *record, struct cpython_count count)
{
    bool goes_on = count.iterator == loop->count.iterator && count.position >= loop->count.position;
    record->turns += goes_on ? (uint64_t)(count.position - loop->count.position) : 1;
    record->runs += !goes_on;
    loop->count = count;
}

/* Negative for backwards. */
static long move_between(struct place before, struct place now)
{
    return now.code == before.code ? now.offset - before.offset : 0;
}

/* With no counter, a turn shows as a move backwards: in its frame or, if that stays in one call, the next. */
static void follow_places(struct loop *loop, struct mleak_loop *record, struct place own, struct place callee,
                          uint64_t outer_turns)
{
    bool goes_on = record->runs && outer_turns == loop->outer_turns;
    record->runs += !goes_on;
    long move =
        own.offset == loop->own.offset ? move_between(loop->callee, callee) : move_between(loop->own, own);
    record->turns += !goes_on || move < 0;
    record->advances += goes_on && move > 0;
    loop->own = own;
    loop->callee = callee;
    loop->outer_turns = outer_turns;
}

struct look {
    const struct loop_table *table;
    const struct python_frame *frames;
    size_t count;
};

/* `inner` is the next loop in from the one in question, or NULL. */
static struct place place_at(const struct look *look, size_t depth, const struct loop *inner)
{
    if (depth >= look->count || (inner && inner->depth < depth))
        return (struct place){0};
    const struct python_frame *frame = &look->frames[look->count - 1 - depth];
    return (struct place){frame->code_key,
                          inner && inner->depth == depth ? inner->shape.start : frame->offset};
}

static void count_turns(const struct look *look, struct loop *loop, const struct loop *inner)
{
    struct mleak_loop *record = RECORD(loop, loop->record);
    const struct loop *outer = loop_at(look->table, loop->outer);
    struct cpython_count count;
    bool is_counted = record->flags & MLEAK_LOOP_COUNTED;
    /* It must be one or the other throughout. The first turn may be under way before there is a count. */
    if ((is_counted || record->turns <= 1) && loop->shape.iterator >= 0 &&
        python_read_counter(&look->frames[look->count - 1 - loop->depth], &loop->shape, &count)) {
        if (!is_counted)
            record->runs = record->turns = 0;
        record->flags |= MLEAK_LOOP_COUNTED;
        follow_counter(loop, record, count);
    } else if (!is_counted) {
        follow_places(loop, record, place_at(look, loop->depth, inner),
                      place_at(look, loop->depth + 1, inner), outer ? RECORD(loop, outer->record)->turns : 0);
    }
    if (record->last_tick < epochs_current())
        history_add_point(&record->history, (struct mleak_point){(float)epochs_current(),
                                                                 {.count = (float)(record->turns - 1)}});
    if (record->runs > RUNS_ON_TRIAL && record->looks < LOOKS_PER_RUN * record->runs)
        record->flags |= MLEAK_LOOP_BRIEF;
}

mleak_ref loops_look(struct loop_table *table, uint32_t flags)
{
    struct look look = {.table = table};
    look.frames = stack_python_frames(&look.count);
    if (!look.count)
        return 0;
    uint64_t key = 1;
    for (size_t i = 0; i < look.count; i++)
        key = mleak_mix(key, look.frames[i].code_key + (uint64_t)look.frames[i].offset) | 1;
    uint32_t innermost = map_get(&table->by_stack, key);
    if (!innermost)
        map_put(&table->by_stack, key, innermost = find_innermost(table, look.frames, look.count));
    /* Outermost first, so that each knows whether the one around it has turned. */
    static struct loop *nest[DEEPEST_NEST + 1];
    struct loop **loop = nest + DEEPEST_NEST;
    for (struct loop *at = loop_at(table, innermost); at; at = loop_at(table, at->outer))
        *--loop = at;
    for (; *loop; loop++) {
        struct mleak_loop *record = RECORD(loop, (*loop)->record);
        record->looks++;
        record->flags |= flags;
        if (!(record->flags & MLEAK_LOOP_BRIEF))
            count_turns(&look, *loop, loop[1]);
        record->last_tick = capture->now.tick;
        record->last_waited_ns = capture->now.waited_ns;
    }
    return innermost == NO_LOOP ? 0 : loop_at(table, innermost)->record;
}
