/* Stacks as they were recorded. Equal modules and frames are one object throughout a run, so they compare by
 * address. */
#ifndef MLEAK_MODEL_STACK_H
#define MLEAK_MODEL_STACK_H

#include "common/ownership.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

enum { LONGEST_BUILD_ID = 32 };

struct build_id {
    uint8_t bytes[LONGEST_BUILD_ID];
    unsigned length; /* 0 if the file has none */
};

static inline bool is_same_build_id(const struct build_id *one, const struct build_id *other)
{
    return one->length == other->length && memcmp(one->bytes, other->bytes, one->length) == 0;
}

/* A file of native code. */
struct module {
    const char *path, *name;
    bool is_interpreter, is_loader;
    struct build_id build_id;
    uint64_t file_size, file_modified_ns; /* identify a file that has no build id */
};

/* What a library's Python frame shows that the job is doing; see frameworks.c. */
enum {
    SHOWS_TRAINING = 1,
    SHOWS_TEARDOWN = 2,
    SHOWS_RESULT = 4,
    SHOWS_EVENT_LOOP = 8,
    SHOWS_BATCHES = 16,
    SHOWS_RAY_CONNECTION = 32
};

struct frame {
    const struct module *module; /* native; NULL for generated code */
    uint64_t address;
    const char *function, *file; /* Python */
    const char *path;            /* `file`, made absolute */
    unsigned line;
    enum owner owner;
    bool python;
    bool is_users;       /* from OWNER_STARTED up */
    const char *sent_as; /* what cloudpickle called its file, or NULL */
    const char *source;  /* the text of its line, if that is in a cell; or NULL */
    unsigned cell;       /* its number, if the file is a notebook's cell and that is known; or 0 */
    unsigned shows;
};

struct stack {
    const struct frame *frame; /* the innermost */
    const struct stack *caller;
    unsigned shows; /* all that its frames do */
};

#endif
