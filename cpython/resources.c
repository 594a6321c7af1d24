/* The descriptors and threads that objects stand for. */
#include "cpython/resources.h"

#include "cpython/integers.h"
#include "cpython/known_types.h"
#include "cpython/visit.h"

int cpython_descriptor(const struct cpython *python, uintptr_t object, const struct cpython_type *type)
{
    const struct cpython_known_type *known = type->shape.known;
    struct {
        int32_t number;
        uint8_t flags;
    } field;
    if (!known || !known->descriptor ||
        !cpython_try_read(&python->memory, cpython_body(python, object) + known->descriptor, &field,
                          sizeof field))
        return -1;
    return field.number < 0 || (field.flags & known->owner_mask) != known->owner_mask ? -1 : field.number;
}

uintptr_t cpython_active_threads(const struct cpython *python, uintptr_t class)
{
    /* A private method, since libraries that trace threads replace the public ones. */
    uintptr_t method =
        cpython_dict_lookup(python, cpython_word_of(python, class, CPYTHON_TYPE_DICT), "_set_ident");
    if (!method)
        return 0;
    uintptr_t globals = cpython_word_of(python, method, cpython_object_layout(python)->function.globals);
    uintptr_t active = cpython_dict_lookup(python, globals, "_active");
    return cpython_is(python, active, CPYTHON_FLAG_DICT) ? active : 0;
}

struct search {
    uintptr_t thread, key;
};

static bool compare_thread(const struct cpython_reference *reference, void *context)
{
    struct search *search = context;
    if (reference->via == CPYTHON_VIA_VALUE && reference->target == search->thread)
        search->key = reference->name;
    return !search->key;
}

/* Not the thread's own `ident`, which outlives it while libc gives the same handle to the next. */
uintptr_t cpython_thread_handle(const struct cpython *python, uintptr_t object,
                                const struct cpython_type *type)
{
    struct search search = {object, 0};
    struct cpython_visit visit = {python, compare_thread, &search, 1, false};
    cpython_look_through_dict(&visit, type->shape.active_threads, CPYTHON_VIA_VALUE);
    int64_t handle;
    return cpython_read_integer(python, search.key, &handle) ? (uintptr_t)handle : 0;
}
