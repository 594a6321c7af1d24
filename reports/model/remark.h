/* A remark on a whole run, as a code and figures. render/remarks.c has the words. */
#ifndef MLEAK_MODEL_REMARK_H
#define MLEAK_MODEL_REMARK_H

#include "reports/model/frameworks.h"
#include "reports/model/run.h"

/* Each comment names the fields that its kind uses. */
enum remark_kind {
    REMARK_VERBATIM,     /* text: an error of loading, or a note that came in a pack */
    REMARK_FILE_GONE,    /* text: the path of a module */
    REMARK_FILE_CHANGED, /* the same */
    REMARK_NOTHING_RECORDED,
    REMARK_UNTRACED_EXEC,    /* pid */
    REMARK_UNTRACED,         /* program */
    REMARK_UNTRACED_ALLOWED, /* the same */
    REMARK_CAPTURE_LOSS,     /* loss, count of processes, pid of the first */
    REMARK_UNKNOWN_FACTS,
    REMARK_DAEMON,                  /* pid */
    REMARK_SEARCH_MISSED_BY_SIGNAL, /* role */
    REMARK_SEARCH_MISSED_BY_EXIT,   /* the same */
    REMARK_MISSING_RANKS,           /* count, total */
    REMARK_MISSING_STEPS,           /* the same */
    REMARK_ONLY_SUBMITTED,
    REMARK_UNSEEN_RAY,
    REMARK_UNOBSERVED_GROWTH,
    REMARK_HIDDEN_POOL, /* pool */
    REMARK_DOUBLING_POOL,
    REMARK_UNREADABLE_PYTHON,  /* python_version */
    REMARK_UNREADABLE_KEEPERS, /* text: the first problem; count of files */
    REMARK_CROWDED_STEPS,
    REMARK_FLOOR_BELOW_RECORDED,
    REMARK_BUDGET_NEEDS_STEPS,
    REMARK_STALE_BASELINE /* count of its entries that did not appear, total */
};

/* All the starts of one program that was not traced. */
struct untraced_program {
    const struct untraced *first;
    unsigned starts;
    bool running;
    bool measured; /* the rest is known */
    double seconds, memory;
};

/* It borrows from the run. */
struct remark {
    enum remark_kind kind;
    const char *text;
    int pid;
    unsigned count, total;
    enum mleak_loss loss;
    enum role role;
    unsigned python_version;
    const struct hidden_pool *pool;
    struct untraced_program program;
};

/* Adds a copy to a list that frees its items with g_free. */
void add_remark(GPtrArray *remarks, struct remark remark);

/* The same, unless the list has one of this kind with the same role, version and pool. */
void add_remark_once(GPtrArray *remarks, struct remark remark);

#endif
