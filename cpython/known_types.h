/* What is known of particular C types. Most have no public header, so tests/cpython checks live objects. */
#ifndef MLEAK_CPYTHON_KNOWN_TYPES_H
#define MLEAK_CPYTHON_KNOWN_TYPES_H

#include "cpython/references.h"

/* Names that the interpreter has in no table of members. A reference holds the number in place of the address
 * of a C string. */
enum cpython_own_name {
    CPYTHON_UNNAMED,
    CPYTHON_NAMED_ANNOTATIONS,
    CPYTHON_NAMED_ARGS,
    CPYTHON_NAMED_BASE,
    CPYTHON_NAMED_CALLBACK,
    CPYTHON_NAMED_CAUSE,
    CPYTHON_NAMED_CONTEXT,
    CPYTHON_NAMED_F_BACK,
    CPYTHON_NAMED_F_TRACE,
    CPYTHON_NAMED_SELF,
    CPYTHON_NAMED_TB_NEXT,
    CPYTHON_NAMED_TRACEBACK,
    CPYTHON_OWN_NAME_COUNT
};

extern const char *const cpython_own_names[CPYTHON_OWN_NAME_COUNT];

struct cpython_known_field {
    uint16_t offset; /* 0 ends the list */
    uint8_t via, name;
    bool is_indirect; /* the target is the first word of what the field points to */
    bool is_ignored;
};

/* How to treat the part of the struct that neither the row nor the code for its kind describes. */
enum cpython_rest { CPYTHON_REST_IGNORED, CPYTHON_REST_MEMBERS, CPYTHON_REST_UNKNOWN };

enum { CPYTHON_MOST_KNOWN_FIELDS = 8 };

/* Offsets count from cpython_body, and are 0 where there is no such field. */
struct cpython_known_type {
    const char *names;     /* each tp_name that has this layout, with spaces between */
    uint16_t since, until; /* versions, inclusive; 0 for no limit */
    enum cpython_kind kind;
    enum cpython_rest rest;
    struct cpython_known_field fields[CPYTHON_MOST_KNOWN_FIELDS + 1];
    uint16_t length, bound;
    uint16_t cache;      /* the dict whose length is the object's */
    uint16_t node_table; /* of an OrderedDict; its size follows */
    uint16_t descriptor;
    uint8_t owner_mask; /* the descriptor is its own only if the byte after it has this bit */
};

/* By a type's own tp_name and flags, not its bases'. NULL if it has no row. */
const struct cpython_known_type *cpython_find_known_type(unsigned version, const char *name, uint64_t flags);

#endif
