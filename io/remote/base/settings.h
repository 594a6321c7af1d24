/* The variables that tune remote stores. They are read at each use, so a program may set them at any time. */
#ifndef MLEAK_IO_REMOTE_SETTINGS_H
#define MLEAK_IO_REMOTE_SETTINGS_H

#include "io/base/error.h"

struct retry_policy {
    int64_t give_up_ms; /* how long a request may go on failing */
    int64_t stall_ms;   /* how long a connection may be silent before it is tried again */
};

struct settings {
    uint64_t memory;
    struct retry_policy retry_policy;
};

mleak_io_code read_settings(struct settings *settings, const char *path, struct mleak_io_error *error);

const char *variable(const char *name); /* NULL if it is unset or empty */
const char *either_variable(const char *name, const char *other);
bool variable_is_true(const char *name);

#endif
