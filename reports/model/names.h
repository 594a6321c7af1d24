/* What a run's frames are called, and the lines of source around them. It is read from this machine's files
 * as it is needed, or comes whole in a pack. */
#ifndef MLEAK_MODEL_NAMES_H
#define MLEAK_MODEL_NAMES_H

#include "reports/model/run.h"

/* Packs store these values: append only. */
enum code_kind {
    CODE_USERS, /* Python outside installed packages, or native code whose source is not the system's */
    CODE_LIBRARY,
    CODE_PLUMBING /* interpreters, dispatchers, allocators' wrappers: on every stack, and never the cause */
};

/* A frame with its names. A native frame becomes several where functions were inlined. */
struct location {
    const struct frame *frame;
    const char *function, *file, *path; /* NULL where unknown */
    unsigned line;
    bool inlined;
    enum code_kind kind;
};

enum { EXCERPT_RADIUS = 3 };

struct source_file {
    uint64_t modified_ns;
    GHashTable *lines; /* number -> text */
};

struct names {
    GHashTable *locations; /* frame -> GArray of struct location, never empty */
    GHashTable *sources;   /* path -> struct source_file */
    GPtrArray *notes;      /* a remark for each file whose names could not be trusted */
    GStringChunk *strings;
};

struct names *names_new(void);
void names_free(struct names *names);

/* Adds a file without lines. */
struct source_file *names_add_source(struct names *names, const char *path, uint64_t modified_ns);

/* Whether both are known, and are one line of source or else one address. */
bool is_same_line(const struct location *one, const struct location *other);

/* What follows the last slash. */
const char *last_part(const char *path);

/* A library's name without its version and platform tags, for the caller to free: "_core" of
 * /lib/_core.cpython-312-x86_64-linux-gnu.so, "libgomp" of libgomp-a34b3233.so.1 */
char *library_stem(const char *path);

#endif
