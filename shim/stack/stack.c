#include "shim/stack/stack.h"

#include "shim/base/thread.h"
#include "shim/capture/writer.h"
#include "shim/stack/native.h"
#include "shim/stack/python.h"
#include "shim/stack/python_frames.h"

static struct native_frame natives[STACK_DEPTH / 2];
static struct python_frame pythons[STACK_DEPTH / 2];
static size_t python_count;
static struct stack merged;

/* Nothing but an exit handler is a function that the interpreter itself called, with no module beneath it.
 * A greenlet's first function has no module beneath it either, but it has an extension's frames. */
static bool is_in_exit_handler(void)
{
    if (!python.is_the_program || !this_thread.is_main || !python_count || python_count == COUNT_OF(pythons))
        return false;
    enum python_frame_kind outermost = pythons[python_count - 1].kind;
    if (outermost != LIBRARY_FUNCTION && outermost != USER_FUNCTION)
        return false;
    size_t count = native_walk(natives, COUNT_OF(natives));
    /* The last is _start, unless this process was forked from a thread. */
    if (!count || count == COUNT_OF(natives) || natives[count - 1].flags & FRAME_IN_LIBC)
        return false;
    for (size_t i = count - 1; i--;) {
        if (natives[i].flags & FRAME_EVALUATES_PYTHON)
            return true;
        if (!(natives[i].flags & (FRAME_IN_INTERPRETER | FRAME_IN_LIBC | FRAME_IN_PROGRAM)))
            break;
    }
    return false;
}

enum activity stack_begin(void)
{
    python_count = python_walk(pythons, COUNT_OF(pythons));
    if (python.is_the_program && python_phase() == PYTHON_STARTING)
        return IMPORTING;
    bool in_own_module = false;
    for (size_t i = 0; i < python_count; i++) {
        if (pythons[i].kind == IMPORT_MACHINERY)
            return in_own_module ? IMPORTING_OWN_CODE : IMPORTING;
        in_own_module |= pythons[i].kind == USER_MODULE;
    }
    return is_in_exit_handler() ? EXITING : WORKING;
}

static void push(mleak_ref frame)
{
    merged.frames[merged.depth++] = frame;
}

static void clear(void)
{
    merged.depth = 0;
    merged.loading = merged.in_loader = false;
}

/* Pushes the Python frames that this native frame is running, and returns the number of the next. */
static size_t push_run_by(const struct native_frame *native, size_t next)
{
    if (python.version < 311) {
        if (next < python_count && native->flags & FRAME_EVALUATES_PYTHON)
            push(python_frame_record(&pythons[next++]));
        return next;
    }
    while (next < python_count && pythons[next].anchor && pythons[next].anchor < native->stack_end)
        push(python_frame_record(&pythons[next++]));
    return next;
}

const struct stack *stack_whole(void)
{
    size_t native_count = native_walk(natives, COUNT_OF(natives)), next = 0;
    clear();
    merged.in_loader = native_count && natives[0].flags & FRAME_IN_LOADER;
    for (size_t i = 0; i < native_count; i++) {
        next = push_run_by(&natives[i], next);
        merged.loading |= (natives[i].flags & FRAME_IN_LOADER) != 0;
        /* Between Python frames the interpreter's own say nothing more, and vary from call to call. */
        if (!next || !(natives[i].flags & FRAME_IN_INTERPRETER))
            push(natives[i].record);
    }
    while (next < python_count)
        push(python_frame_record(&pythons[next++]));
    return &merged;
}

const struct stack *stack_brief(void)
{
    clear();
    for (size_t i = 0; i < python_count && !merged.depth; i++)
        if (pythons[i].kind == USER_MODULE || pythons[i].kind == USER_FUNCTION)
            push(python_frame_record(&pythons[i]));
    return &merged;
}

mleak_ref stack_record(const struct stack *stack)
{
    mleak_ref caller = 0;
    for (size_t i = stack->depth; i--;) {
        struct mleak_stack record = {.frame = stack->frames[i], .caller = caller};
        caller = record.frame ? capture_intern(MLEAK_RECORD_STACK, &record, sizeof record) : 0;
        if (!caller)
            break;
    }
    return caller;
}

bool stack_is_past_main(void)
{
    size_t count = native_walk(natives, COUNT_OF(natives));
    for (size_t i = 0; i + 1 < count; i++)
        if (!(natives[i].flags & FRAME_IN_LIBC))
            return false;
    return count > 2 && !(natives[count - 1].flags & FRAME_IN_LIBC); /* the last is _start */
}
