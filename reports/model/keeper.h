/* What a report says of the keepers of a leak. */
#ifndef MLEAK_MODEL_KEEPER_H
#define MLEAK_MODEL_KEEPER_H

#include "reports/model/cause.h"
#include "reports/model/snapshot.h"
#include "reports/model/trace.h"

struct keeper {
    const struct seen_keeper *seen;
    char *name, *identity;      /* see keeper_name and keeper_identity */
    double share;               /* of what the finding's sites held in the snapshot */
    double when_full;           /* what it will have of those sites at its bound, or 0 if it has none */
    double seconds;             /* when that was taken */
    struct trace line;          /* that adds to it; without a culprit if that is not known */
    const struct stack *adding; /* that was seen to enlarge it, or NULL */
    enum cause cause;           /* that its path shows */
    int64_t links;              /* of the chain that shows it, or 0 */
};

/* X(id, JSON name): the reader's reasons, and then those for having no snapshot to go by. */
#define NO_KEEPER_REASONS(X)  \
    MLEAK_UNKEPT(X)           \
    X(TOO_EARLY, "too_early") \
    X(NO_ROOM, "no_room")     \
    X(FAILED, "failed")       \
    X(UNREADABLE, "unreadable")

enum no_keeper_reason {
    NO_KEEPER_NOT_SOUGHT,
#define X(id, name) NO_KEEPER_##id,
    NO_KEEPER_REASONS(X)
#undef X
        NO_KEEPER_COUNT
};

struct no_keeper {
    enum no_keeper_reason reason;
    const char **types; /* as in struct unkept, or NULL */
};

static inline enum no_keeper_reason no_keeper_for(enum mleak_unkept reason)
{
    return (enum no_keeper_reason)(NO_KEEPER_NOT_SOUGHT + 1 + reason);
}

struct keeper *keeper_new(const struct seen_keeper *seen);
void keeper_free(struct keeper *keeper);

const char *no_keeper_name(enum no_keeper_reason reason);

#endif
