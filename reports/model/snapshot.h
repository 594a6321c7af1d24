/* What the reader found in one snapshot of a process. The run owns all of it. */
#ifndef MLEAK_MODEL_SNAPSHOT_H
#define MLEAK_MODEL_SNAPSHOT_H

#include "capture/keepers.h"
#include "capture/uses.h"
#include "reports/model/stack.h"

/* Some of what one site held: bytes, or the count for a resource that is judged by count alone. */
struct portion {
    uint32_t site; /* its id */
    double amount;
    enum mleak_use use; /* in a census, what the way to it shows */
};

struct portions {
    struct portion *items;
    size_t count;
};

/* One object on a path, and how it is reached from the one before. */
struct path_step {
    enum mleak_via via;
    const char *name, *scope, *type; /* NULL where unknown */
    bool is_number;                  /* the name is an integer's digits */
    int64_t repeats;                 /* the links of a folded chain, or 0 */
};

struct seen_keeper {
    const char *address, *type; /* or NULL */
    int64_t items, bound;       /* or -1 */
    struct path_step *path;     /* from a root, through the keeper, to a typical block */
    size_t length, named;       /* the keeper is path[named - 1] */
    struct portions holds;
    int64_t unshown;          /* of those bytes, the ones behind views that do not show them; or -1 */
    const struct stack *line; /* of the code that adds to it, or NULL */
};

struct unkept {
    enum mleak_unkept reason;
    const char **types; /* of the objects in question; ends with NULL */
    struct portions holds;
};

struct snapshot {
    uint64_t wall_ns;      /* since the image started */
    struct portions sites; /* all that each held, of those that were looked at */
    struct seen_keeper *keepers;
    struct unkept *unkept;
    size_t keeper_count, unkept_count;
    struct portions unnamed; /* in a census, what was reached by no keeper that it names */
};

const char *via_name(enum mleak_via via);

double all_held_by(const struct seen_keeper *keeper);

/* The step at which the keeper's name begins: the last variable, temporary or stack on the way to it. */
const struct path_step *name_root(const struct seen_keeper *keeper);

/* An object goes by the variable that has it at the moment: `dataset.cache` in one snapshot, and `self.cache`
 * in the next. In another process, only its class and the attribute can tell. */
bool keeper_is_alias(const struct seen_keeper *one, const struct seen_keeper *other, bool same_process);

/* Of all its names, that one says least about what it is. */
bool keeper_is_named_by_self(const struct seen_keeper *keeper);

/* As the user would write it: "hooks['on_step']". NULL if nothing on its way has a name. The caller frees
 * it. */
char *keeper_name(const struct seen_keeper *keeper);

/* What one step adds to a name: ".history", "[3]", or a variable's own name. NULL for nothing. The caller
 * frees it. */
char *step_name(const struct path_step *step);

/* Equal for one keeper in every snapshot and process. The caller frees it. */
char *keeper_identity(const struct seen_keeper *keeper);

#endif
