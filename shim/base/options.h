/* The shim's settings, read once from the environment. */
#ifndef MLEAK_BASE_OPTIONS_H
#define MLEAK_BASE_OPTIONS_H

#include "common/ownership.h"
#include "common/values.h"

/* X(field, variable, parser, valid choices, default) */
#define OPTIONS(X)                                                                        \
    X(exact, "MLEAK_EXACT", parse_switch, SWITCH_CHOICES, 0)                              \
    X(report, "MLEAK_REPORT", parse_switch, SWITCH_CHOICES, 1)                            \
    X(keepers, "MLEAK_KEEPERS", parse_switch, SWITCH_CHOICES, 1)                          \
    X(rest, "MLEAK_REST", parse_switch, SWITCH_CHOICES, 1)                                \
    X(floor_bytes, "MLEAK_FLOOR", parse_size, SIZE_CHOICES, DEFAULT_FLOOR_BYTES)          \
    X(floor_count, "MLEAK_HANDLE_FLOOR", parse_count, COUNT_CHOICES, DEFAULT_FLOOR_COUNT) \
    X(max_capture, "MLEAK_MAX_CAPTURE", parse_size, SIZE_CHOICES, 0)                      \
    X(keep_preload, "MLEAK_KEEP_PRELOAD", parse_switch, SWITCH_CHOICES, 0)                \
    X(search_seconds, "MLEAK_SEARCH_SECONDS", parse_count, COUNT_CHOICES, 0)

struct options {
#define X(field, ...) uint64_t field;
    OPTIONS(X)
#undef X
    struct own_packages own;
};

extern struct options options;

/* A value or a name that makes no sense gets a notice, and the default. */
void options_read(void);

#endif
