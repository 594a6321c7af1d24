#include "cpython/roots.h"

#include "cpython/frames.h"
#include "cpython/object_layout.h"

static uintptr_t follow(const struct cpython *python, uintptr_t address, size_t offset)
{
    return address && offset ? cpython_word_at(python, address + offset) : 0;
}

static uintptr_t dict_at(const struct cpython *python, uintptr_t address, size_t offset)
{
    uintptr_t dict = follow(python, address, offset);
    return cpython_is(python, dict, CPYTHON_FLAG_DICT) ? dict : 0;
}

uintptr_t cpython_first_thread(const struct cpython *python, uintptr_t interpreter)
{
    return follow(python, interpreter, python->build->layout.interpreter.threads);
}

uintptr_t cpython_next_thread(const struct cpython *python, uintptr_t state)
{
    return follow(python, state, CPYTHON_THREAD_NEXT);
}

uintptr_t cpython_thread_ident(const struct cpython *python, uintptr_t state)
{
    return follow(python, state, cpython_object_layout(python)->thread_dict + CPYTHON_THREAD_DICT_TO_IDENT);
}

uintptr_t cpython_thread_dict(const struct cpython *python, uintptr_t state)
{
    return dict_at(python, state, cpython_object_layout(python)->thread_dict);
}

uintptr_t cpython_modules(const struct cpython *python, uintptr_t interpreter)
{
    return dict_at(python, interpreter, python->build->layout.interpreter.modules);
}

static bool is_interpreter(const struct cpython *python, uintptr_t address)
{
    return cpython_modules(python, address) &&
           follow(python, cpython_first_thread(python, address), CPYTHON_THREAD_INTERPRETER) == address;
}

/* Its place differs between builds, but it follows the pointer to the newest interpreter. */
uintptr_t cpython_main_interpreter(const struct cpython *python, uintptr_t runtime)
{
    enum { FURTHEST = 4096 };
    for (size_t offset = CPYTHON_WORD; offset < FURTHEST; offset += CPYTHON_WORD) {
        uintptr_t newest = follow(python, runtime, offset),
                  next = follow(python, runtime, offset + CPYTHON_WORD);
        if (is_interpreter(python, newest))
            return is_interpreter(python, next) ? next : newest;
    }
    return 0;
}

uintptr_t cpython_frame_globals(const struct cpython *python, uintptr_t frame)
{
    /* A mark leaves the field as it found it. */
    if (!frame || cpython_is_entry_mark(python, frame))
        return 0;
    return dict_at(python, frame, cpython_object_layout(python)->frame.globals);
}
