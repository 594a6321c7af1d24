/* A run as it was recorded. The run owns all that it leads to. */
#ifndef MLEAK_MODEL_RUN_H
#define MLEAK_MODEL_RUN_H

#include "reports/model/image.h"
#include "reports/support/arena.h"

/* Declares `type *item` as each element of a GPtrArray in turn. The array must not change meanwhile. */
#define FOR_EACH(type, item, array)                                                              \
    for (type * item, **item##_at = (type **)(array)->pdata;                                     \
         item##_at && item##_at < (type **)(array)->pdata + (array)->len && (item = *item##_at); \
         item##_at++)

enum end { END_EXITED, END_KILLED, END_RUNNING, END_UNKNOWN };

struct process {
    struct image *image; /* the last */
    struct process *parent;
    GPtrArray *children;
    enum end end;
    int status; /* -1 if none, or unknown */
    int signal; /* 0 if none, or unknown */
    bool out_of_memory;
    bool untraced_exec; /* it went on as a program that did not load the shim */
    bool is_root;
    uint64_t started_ns, duration_ns, peak_resident;
    const struct outcome *outcome; /* its parent's account or else its own, or NULL */
};

/* A program that was started and left no capture, or in which the shim stopped recording. */
struct untraced {
    struct start start;
    const struct image *starter; /* NULL for the command of `mleak run` */
    const struct image *image;   /* that stopped recording, or NULL */
    GPtrArray *descendants;      /* the traced processes beneath it, whose use is not counted as its own */
    bool is_root, running;
    bool measured; /* the rest is known */
    double seconds, cpu_seconds, memory;
};

/* Noted by whoever waited for a process that a signal ended. */
struct death {
    uint64_t machine, noticed_ns;
    int pid, signal;
    int64_t oom_kills;
};

/* What the mleak command, which has no capture of its own, saw of a process. */
struct child_note {
    uint64_t machine;
    bool running;       /* the note was made while its run was being read */
    struct start start; /* with a pid of 0 if a capture has it */
    struct outcome outcome;
};

struct run {
    GPtrArray *images, *processes; /* in order of starting, but for the process that heads the report */
    GPtrArray *unreadable;         /* messages about files that could not be loaded */
    GPtrArray *unrecorded;         /* messages about processes that left no capture */
    GPtrArray *deaths, *child_notes;
    GByteArray *death_files, *child_note_files; /* their bytes end to end, for a pack */
    GPtrArray *untraced;
    bool running;        /* some process is */
    bool is_partial;     /* one file was asked for, so its children's captures are not missed */
    bool keeps_captures; /* it is to be packed */
    struct names *names; /* those that came in its pack, or NULL */
    GHashTable *modules, *frames;
    GStringChunk *strings;
    struct arena arena;
};

struct run *run_new(void);
void run_free(struct run *run);

/* Zeroed memory that lasts as long as the run. */
void *run_allocate(struct run *run, size_t size);

/* A copy that lasts as long as the run, which is also added to `list` unless that is NULL. */
void *run_keep(struct run *run, GPtrArray *list, const void *value, size_t size);

/* Each makes a copy, strings included, unless the run has one already. NULL stays NULL. */
const char *run_string(struct run *run, const char *text);
const struct module *run_module(struct run *run, struct module module);
const struct frame *run_frame(struct run *run, struct frame frame);

/* Whether the process that the user started is known to have ended, in every tree. */
bool command_has_ended(const struct run *run);

const char *end_name(enum end end);

#endif
