/* The fields that a type names in tp_members, which is also where __slots__ go. */
#ifndef MLEAK_CPYTHON_MEMBERS_H
#define MLEAK_CPYTHON_MEMBERS_H

#include "cpython/object_layout.h"
#include "cpython/types.h"

enum { CPYTHON_MOST_BASES = 256, CPYTHON_LARGEST_OBJECT = 1 << 24 };
enum { CPYTHON_MEMBER_OBJECT = 6, CPYTHON_MEMBER_OBJECT_EX = 16 };

/* PyMemberDef */
struct cpython_member {
    uintptr_t name;
    int32_t type;
    uintptr_t offset;
    int32_t flags;
    uintptr_t doc;
};

struct cpython_member_cursor {
    uintptr_t type, last_type, next;
    size_t steps;
};

/* Covers `type` and its bases, up to but without `last_type`. */
struct cpython_member_cursor cpython_first_member(const struct cpython *python, uintptr_t type,
                                                  uintptr_t last_type);

/* Finds the next member that holds an object. */
bool cpython_next_member(const struct cpython *python, struct cpython_member_cursor *cursor,
                         struct cpython_member *member);

CPYTHON_INLINE bool cpython_is_explained(const struct cpython_shape *shape, size_t word)
{
    return word < CPYTHON_MAPPED_WORDS && (shape->explained[word / 64] >> word % 64 & 1);
}

/* Words follow its fields and may be references, as in the nodes that hold context variables. */
CPYTHON_INLINE bool cpython_has_unknown_items(const struct cpython_type *type)
{
    return !type->shape.known && type->is_collected && type->shape.item_size == CPYTHON_WORD;
}

#endif
