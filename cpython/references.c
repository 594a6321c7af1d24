#include "cpython/references.h"

#include "cpython/strings.h"
#include "cpython/visit.h"

/* A string may have its letters in another block, and a copy in UTF-8 that some C function asked for. */
static void visit_string(struct cpython_visit *visit, uintptr_t string)
{
    const struct cpython *python = visit->python;
    const struct cpython_layout *layout = &python->build->layout;
    uint32_t state = cpython_string_state(python, string);
    bool is_compact = state & CPYTHON_STRING_COMPACT;
    if (!is_compact)
        cpython_report(visit, CPYTHON_VIA_DATA, cpython_word_at(python, string + layout->string.compact_data),
                       0);
    if (!(state & CPYTHON_STRING_ASCII))
        cpython_report(visit, CPYTHON_VIA_DATA,
                       cpython_word_at(python, string + layout->string.ascii_data + CPYTHON_WORD), 0);
}

static void visit_class(struct cpython_visit *visit, uintptr_t class)
{
    const struct cpython *python = visit->python;
    const struct cpython_object_layout *layout = cpython_object_layout(python);
    if (!(cpython_word_of(python, class, CPYTHON_TYPE_FLAGS) & CPYTHON_FLAG_HEAP_TYPE))
        return;
    cpython_report(visit, CPYTHON_VIA_DATA, cpython_word_of(python, class, layout->heap_type.shared_keys), 0);
    cpython_report(visit, CPYTHON_VIA_INTERNAL,
                   cpython_word_of(python, class, layout->heap_type.qualified_name), 0);
}

static void visit_by_kind(struct cpython_visit *visit, uintptr_t object, const struct cpython_type *type)
{
    switch (type->kind) {
    case CPYTHON_LEAF:
        if (type->shape.flags & CPYTHON_FLAG_STRING)
            visit_string(visit, object);
        break;
    case CPYTHON_LIST:
        cpython_visit_list(visit, object);
        break;
    case CPYTHON_TUPLE:
        cpython_visit_tuple(visit, object);
        break;
    case CPYTHON_DICT:
        cpython_visit_dict(visit, object, type);
        break;
    case CPYTHON_SET:
        cpython_visit_set(visit, object);
        break;
    case CPYTHON_DEQUE:
        cpython_visit_deque(visit, object);
        break;
    case CPYTHON_NUMPY_ARRAY:
        cpython_visit_numpy_array(visit, object);
        break;
    case CPYTHON_TYPE:
        visit_class(visit, object);
        break;
    case CPYTHON_FUNCTION:
        cpython_visit_function(visit, object);
        break;
    case CPYTHON_FRAME:
        cpython_visit_frame_object(visit, object);
        break;
    case CPYTHON_GENERATOR:
        cpython_visit_generator(visit, object);
        break;
    default:
        break;
    }
}

void cpython_visit_references(const struct cpython *python, uintptr_t object, const struct cpython_type *type,
                              size_t stride, cpython_visitor *visitor, void *context)
{
    if (type->refers_to_nothing)
        return;
    /* The upper limit keeps an index from wrapping round. */
    stride = stride < 1 ? 1 : stride > UINT32_MAX ? UINT32_MAX : stride;
    struct cpython_visit visit = {python, visitor, context, stride, false};
    visit_by_kind(&visit, object, type);
    cpython_visit_namespace(&visit, object, type);
    cpython_visit_fields(&visit, object, type);
}
