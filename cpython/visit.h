/* A visit under way, and the parts of this folder that carry it out. */
#ifndef MLEAK_CPYTHON_VISIT_H
#define MLEAK_CPYTHON_VISIT_H

#include "cpython/items.h"
#include "cpython/references.h"

struct cpython_visit {
    const struct cpython *python;
    cpython_visitor *visitor;
    void *context;
    size_t stride;
    bool has_ended;
};

/* These pass over a null target, and return false once the visitor has had enough. */
CPYTHON_INLINE bool cpython_report_reference(struct cpython_visit *visit, struct cpython_reference reference)
{
    if (reference.target && !visit->has_ended)
        visit->has_ended = !visit->visitor(&reference, visit->context);
    return !visit->has_ended;
}

CPYTHON_INLINE bool cpython_report(struct cpython_visit *visit, enum cpython_via via, uintptr_t target,
                                   uintptr_t name)
{
    return cpython_report_reference(visit, (struct cpython_reference){via, target, name, false});
}

/* attributes.c */
void cpython_visit_namespace(struct cpython_visit *visit, uintptr_t object, const struct cpython_type *type);
void cpython_visit_fields(struct cpython_visit *visit, uintptr_t object, const struct cpython_type *type);

/* containers.c */
void cpython_visit_list(struct cpython_visit *visit, uintptr_t list);
void cpython_visit_tuple(struct cpython_visit *visit, uintptr_t tuple);
void cpython_visit_set(struct cpython_visit *visit, uintptr_t set);
void cpython_visit_deque(struct cpython_visit *visit, uintptr_t deque);
void cpython_visit_numpy_array(struct cpython_visit *visit, uintptr_t object);

/* dicts.c */
void cpython_visit_dict(struct cpython_visit *visit, uintptr_t dict, const struct cpython_type *type);
/* Reports the values as `via`, named by their keys. */
void cpython_look_through_dict(struct cpython_visit *visit, uintptr_t dict, enum cpython_via via);
/* For an instance that has a PyDictValues and no dict. */
void cpython_visit_values(struct cpython_visit *visit, uintptr_t keys, uintptr_t values);
/* The value of a short ASCII key, or 0. It looks only at the first few thousand entries. */
uintptr_t cpython_dict_lookup(const struct cpython *python, uintptr_t dict, const char *key);

/* scopes.c */
void cpython_visit_function(struct cpython_visit *visit, uintptr_t function);
void cpython_visit_frame_object(struct cpython_visit *visit, uintptr_t object);
void cpython_visit_generator(struct cpython_visit *visit, uintptr_t generator);

#endif
