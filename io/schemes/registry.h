/*
 * The file systems that programs have registered, oldest first. The list only grows, one atomic step at a
 * time, so there is no lock for a reader to take or for a fork to strand.
 */
#ifndef MLEAK_IO_SCHEMES_REGISTRY_H
#define MLEAK_IO_SCHEMES_REGISTRY_H

#include "io/base/filesystem.h"

#include <mleak/io_filesystem.h>

struct registration {
    struct registration *_Atomic next;
    /* Each has its own copy, since its address is what tells file systems apart. */
    struct filesystem adapter;
    struct mleak_io_filesystem table;
    void *context;
    char *root; /* "SCHEME://", stored after `scheme` */
    char scheme[];
};

/* Takes over `added`, unless its scheme is taken. */
bool registry_add(struct registration *added);

/* Both give NULL if there is none. */
const struct registration *registry_at(size_t index);
const struct registration *registration_of(const char *path);

#endif
