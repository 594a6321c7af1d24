/* The standard library's queues keep their bound beside the container of their items. */
#include "cpython/integers.h"
#include "cpython/references.h"

struct search {
    const struct cpython *python;
    int64_t bound;
};

static bool look_for_maxsize(const struct cpython_reference *reference, void *context)
{
    struct search *search = context;
    char name[16];
    if (reference->via != CPYTHON_VIA_ATTRIBUTE ||
        cpython_reference_name(search->python, reference, name, sizeof name) != CPYTHON_NAME_TEXT ||
        strcmp(name + (name[0] == '_'), "maxsize") != 0)
        return true;
    cpython_read_integer(search->python, reference->target, &search->bound);
    return false;
}

int64_t cpython_queue_bound(const struct cpython *python, uintptr_t object, const struct cpython_type *type)
{
    struct search search = {python, 0};
    if (strcmp(type->name, "Queue") == 0 || strcmp(type->name, "LifoQueue") == 0 ||
        strcmp(type->name, "PriorityQueue") == 0)
        cpython_visit_references(python, object, type, 1, look_for_maxsize, &search);
    return search.bound > 0 ? search.bound : -1;
}
