/* The variables of frames, generators and functions. */
#include "cpython/frames.h"
#include "cpython/visit.h"

enum { NAME_TUPLES = 3, MOST_SLOTS = 1 << 16, TAG_BITS = 3, TAGGED_INTEGER = 3 };

/* From 3.14 a slot may hold a number, and its lowest bit marks a reference that is not counted. */
static uintptr_t untag(uintptr_t slot)
{
    return (slot & TAG_BITS) == TAGGED_INTEGER ? 0 : slot & ~(uintptr_t)TAG_BITS;
}

static void open_names(struct cpython_items *names, const struct cpython *python, uintptr_t code,
                       size_t which)
{
    size_t offset = cpython_object_layout(python)->code.names[which];
    cpython_open_tuple(names, python, offset ? cpython_word_of(python, code, offset) : 0);
}

static size_t count_variables(const struct cpython *python, uintptr_t code)
{
    size_t count = 0;
    for (size_t i = 0; i < NAME_TUPLES; i++) {
        struct cpython_items names;
        open_names(&names, python, code, i);
        count += names.count;
    }
    return count;
}

/* How many slots the frame says are in use. -1 while it executes, if the top is then only in a register. */
static int64_t saved_top(const struct cpython *python, uintptr_t frame, size_t variables)
{
    const struct cpython_object_layout *layout = cpython_object_layout(python);
    unsigned version = cpython_version(python);
    if (version >= 310 && version <= 313) {
        int32_t top = CPYTHON_READ(int32_t, &python->memory, frame + layout->frame.top);
        return top < 0 ? -1 : top + (version == 310 ? (int64_t)variables : 0);
    }
    uintptr_t top = cpython_word_at(python, frame + layout->frame.top);
    if (top)
        return (int64_t)((top - frame - layout->frame.slots) / CPYTHON_WORD);
    bool has_finished =
        version == 309 && !CPYTHON_READ(char, &python->memory, frame + layout->frame.is_executing);
    return has_finished ? (int64_t)variables : -1;
}

/* A value stack holds only objects and nulls, so whatever lies at or above anything else has been popped.
 * Popped slots below that still look alive. */
static size_t estimate_top(const struct cpython *python, uintptr_t frame, size_t variables, size_t room)
{
    struct cpython_items slots;
    cpython_open_items(&slots, python, frame + cpython_object_layout(python)->frame.slots, room, 1, 1);
    size_t top = variables;
    for (const uintptr_t *slot; (slot = cpython_item(&slots, top)); top++) {
        uintptr_t object = untag(*slot);
        if (object && !(cpython_reference_count(python, object) &&
                        cpython_is(python, cpython_type_of(python, object), CPYTHON_FLAG_TYPE)))
            break;
    }
    return top;
}

static size_t count_live_slots(const struct cpython *python, uintptr_t frame, uintptr_t code)
{
    size_t variables = count_variables(python, code);
    size_t room =
        variables + CPYTHON_READ(uint32_t, &python->memory,
                                 cpython_body(python, code) + cpython_object_layout(python)->code.stack_size);
    if (room > MOST_SLOTS)
        return 0;
    int64_t top = saved_top(python, frame, variables);
    return top >= 0 && (size_t)top <= room ? (size_t)top : estimate_top(python, frame, variables, room);
}

static void visit_slots(struct cpython_visit *visit, uintptr_t frame, uintptr_t code)
{
    const struct cpython *python = visit->python;
    struct cpython_items slots, names;
    cpython_open_items(&slots, python, frame + cpython_object_layout(python)->frame.slots,
                       count_live_slots(python, frame, code), 1, 1);
    size_t next = 0;
    for (size_t tuple = 0; tuple < NAME_TUPLES; tuple++) {
        open_names(&names, python, code, tuple);
        for (size_t i = 0; i < names.count && next < slots.count && !visit->has_ended; i++)
            cpython_report(visit, CPYTHON_VIA_LOCAL, untag(cpython_item_word(&slots, next++)),
                           cpython_item_word(&names, i));
    }
    while (next < slots.count && !visit->has_ended)
        cpython_report(visit, CPYTHON_VIA_TEMPORARY, untag(cpython_item_word(&slots, next++)), 0);
}

/* `unnamed` is for what the frame holds beside its slots. */
static void visit_frame(struct cpython_visit *visit, uintptr_t frame, enum cpython_via unnamed)
{
    const struct cpython *python = visit->python;
    const struct cpython_object_layout *layout = cpython_object_layout(python);
    if (!frame || !layout->frame.slots || cpython_is_entry_mark(python, frame))
        return;
    uintptr_t code = cpython_frame_code(python, frame);
    if (!code || !cpython_is_code(python, code))
        return;
    visit_slots(visit, frame, code);
    uintptr_t locals = cpython_word_at(python, frame + layout->frame.locals);
    if (locals != cpython_word_at(python, frame + layout->frame.globals))
        cpython_report(visit, unnamed, locals, 0);
    cpython_report(visit, unnamed, code, 0);
    if (cpython_version(python) >= 311) {
        cpython_report(visit, unnamed, untag(cpython_word_at(python, frame + layout->frame.function)), 0);
        cpython_report(visit, unnamed, cpython_word_at(python, frame + layout->frame.object), 0);
    }
}

void cpython_visit_frame(const struct cpython *python, uintptr_t frame, cpython_visitor *visitor,
                         void *context)
{
    struct cpython_visit visit = {python, visitor, context, 1, false};
    visit_frame(&visit, frame, CPYTHON_VIA_TEMPORARY);
}

/* A frame object has the variables only once no generator, and from 3.11 no thread, has them. */
void cpython_visit_frame_object(struct cpython_visit *visit, uintptr_t object)
{
    const struct cpython *python = visit->python;
    const struct cpython_object_layout *layout = cpython_object_layout(python);
    if (cpython_version(python) < 311) {
        if (!cpython_word_at(python, object + layout->frame.generator))
            visit_frame(visit, object, CPYTHON_VIA_INTERNAL);
        return;
    }
    uintptr_t frame = cpython_word_of(python, object, layout->frame_object.frame);
    if (frame && CPYTHON_FIELD(char, python, frame, frame.owner) == CPYTHON_OWNED_BY_FRAME_OBJECT)
        visit_frame(visit, frame, CPYTHON_VIA_INTERNAL);
}

/* While it executes, its frame is among its thread's. */
void cpython_visit_generator(struct cpython_visit *visit, uintptr_t generator)
{
    const struct cpython *python = visit->python;
    const struct cpython_object_layout *layout = cpython_object_layout(python);
    uintptr_t body = cpython_body(python, generator);
    if (cpython_version(python) >= 311) {
        if (CPYTHON_READ(int8_t, &python->memory, body + layout->generator.state) <
            layout->generator.executing)
            visit_frame(visit, body + layout->generator.frame, CPYTHON_VIA_INTERNAL);
        return;
    }
    uintptr_t frame = cpython_word_at(python, body + layout->generator.frame);
    cpython_report(visit, CPYTHON_VIA_INTERNAL, frame, 0);
    if (frame && saved_top(python, frame, 0) >= 0)
        visit_frame(visit, frame, CPYTHON_VIA_INTERNAL);
}

/* The tuple's items go with the names that come just before `end`. */
static void look_through_tuple(struct cpython_visit *visit, uintptr_t tuple, enum cpython_via via,
                               struct cpython_items *names, size_t end)
{
    struct cpython_items values;
    cpython_open_tuple(&values, visit->python, tuple);
    cpython_report(visit, CPYTHON_VIA_DATA, tuple, 0);
    const uintptr_t *value;
    for (size_t i = 0; !visit->has_ended && (value = cpython_item(&values, i)); i++)
        cpython_report(visit, via, *value, cpython_item_word(names, end - values.count + i));
}

void cpython_visit_function(struct cpython_visit *visit, uintptr_t function)
{
    const struct cpython *python = visit->python;
    const struct cpython_object_layout *layout = cpython_object_layout(python);
    uintptr_t code = cpython_word_of(python, function, layout->function.code);
    uintptr_t closure = cpython_word_of(python, function, layout->function.closure);
    uintptr_t defaults = cpython_word_of(python, function, layout->function.defaults);
    if (!code || !cpython_is_code(python, code))
        return;
    struct cpython_items names;
    if (closure) {
        open_names(&names, python, code, cpython_version(python) < 311 ? NAME_TUPLES - 1 : 0);
        look_through_tuple(visit, closure, CPYTHON_VIA_CLOSURE, &names, names.count);
    }
    if (defaults) {
        uintptr_t count = cpython_body(python, code) + layout->code.argument_count;
        open_names(&names, python, code, 0);
        look_through_tuple(visit, defaults, CPYTHON_VIA_DEFAULT, &names,
                           CPYTHON_READ(uint32_t, &python->memory, count));
    }
    cpython_look_through_dict(visit, cpython_word_of(python, function, layout->function.keyword_defaults),
                              CPYTHON_VIA_DEFAULT);
}
