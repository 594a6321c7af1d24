/* A glob pattern, cut at its slashes. */
#ifndef MLEAK_IO_PATHS_PATTERN_H
#define MLEAK_IO_PATHS_PATTERN_H

#include <stdbool.h>
#include <stddef.h>

struct part {
    const char *text;
    const char *prefix;    /* the text up to its first wildcard, without escapes */
    const char *wildcards; /* the rest of it */
    const char *ending;    /* the slashes that follow; with any, it must match a directory */
    bool is_recursive;     /* it matches any number of directories */
};

struct pattern {
    const char *root; /* the scheme and the slashes before the first part */
    size_t count;
    struct part parts[];
};

/* NULL without memory; free the result. Unless it `keeps_slashes`, several after a part count as one. */
struct pattern *pattern_parse(const char *text, bool recursive, bool keeps_slashes);

bool part_matches(const struct part *part, const char *name);

#endif
