/* What an object or a frame refers to, and what the user calls each reference. Weak references, the
 * collector's links, an instance's class, stale slots and the contents of strings are left out. */
#ifndef MLEAK_CPYTHON_REFERENCES_H
#define MLEAK_CPYTHON_REFERENCES_H

#include "cpython/types.h"

enum cpython_via {
    /* The target is an object, and the reference is counted in it. */
    CPYTHON_VIA_ATTRIBUTE, /* of an instance or a class, a slot, or a C type's member; `name` says which */
    CPYTHON_VIA_GLOBAL,    /* of a module */
    CPYTHON_VIA_LOCAL,     /* of a frame or a suspended generator; the target may be a cell */
    CPYTHON_VIA_CLOSURE,   /* from a function to the cell of a free variable */
    CPYTHON_VIA_DEFAULT,   /* from a function to the default value of an argument */
    CPYTHON_VIA_VALUE,     /* of a dict; `name` is the key */
    CPYTHON_VIA_KEY,       /* of a dict, or a member of a set */
    CPYTHON_VIA_INDEX,     /* of a list, a tuple or a deque; `name` is the position */
    CPYTHON_VIA_INTERNAL,  /* has no name, as from a cell to its content or from an iterator to its list */
    /* The target is any word, which the caller must check. */
    CPYTHON_VIA_TEMPORARY, /* on a frame's value stack */
    CPYTHON_VIA_FIELD,     /* in a C struct whose fields are not known */
    /* The target is an address in a block that the object owns, and that needs no reading. */
    CPYTHON_VIA_STORE, /* holds the items that are visited, and is replaced or added to as they grow */
    CPYTHON_VIA_DATA,  /* holds no pointers, or only some that are visited */
};

struct cpython_reference {
    enum cpython_via via;
    uintptr_t target;
    uintptr_t name; /* for cpython_reference_name */
    bool name_is_c_string;
};

/* Returns false to end the visit. */
typedef bool cpython_visitor(const struct cpython_reference *reference, void *context);

/* Of a container's items, only every `stride`th is visited. The dict that holds the attributes of an
 * instance, a class or a module is looked through: its values come as attributes or globals, its blocks as
 * data. */
void cpython_visit_references(const struct cpython *python, uintptr_t object, const struct cpython_type *type,
                              size_t stride, cpython_visitor *visitor, void *context);

/* The locals and temporaries of a frame from frames.h. Before 3.14, a frame that is inside a call to C has
 * not saved the top of its stack, and its last temporaries may have been popped. From 3.14, a local may be
 * borrowed from the caller, and is then not counted. */
void cpython_visit_frame(const struct cpython *python, uintptr_t frame, cpython_visitor *visitor,
                         void *context);

/* The dict that cpython_visit_references looks through, or 0. */
uintptr_t cpython_namespace(const struct cpython *python, uintptr_t object, const struct cpython_type *type);

enum cpython_name { CPYTHON_NO_NAME, CPYTHON_NAME_TEXT, CPYTHON_NAME_NUMBER };

/* Stores as much as fits, as UTF-8. A key has a name only if it is a string or a small integer. */
enum cpython_name cpython_reference_name(const struct cpython *python,
                                         const struct cpython_reference *reference, char *text, size_t size);

/* The name of a module, or of the function behind a function, a generator or a frame object. Otherwise "". */
const char *cpython_scope_name(const struct cpython *python, uintptr_t object,
                               const struct cpython_type *type, char *text, size_t size);

#endif
