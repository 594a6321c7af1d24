/* Whose code a Python file is. The shim, the reader of snapshots and the command must agree on that. */
#ifndef MLEAK_COMMON_OWNERSHIP_H
#define MLEAK_COMMON_OWNERSHIP_H

#include <stdbool.h>
#include <stddef.h>

#define MINE_VARIABLE "MLEAK_MINE"
#define PACKAGES_CHOICES "the names that you import, such as mylab,acme.models"

/* The names of the settings that record how a process was started. */
#define STARTED_PACKAGE_SETTING "package"
#define LAUNCHER_SETTING "launcher"

enum { PACKAGE_NAME_SIZE = 128, PACKAGE_LIST_SIZE = 1024 };

/* The installed code that is the user's. Either may be empty. */
struct own_packages {
    char named[PACKAGE_LIST_SIZE];   /* as in MLEAK_MINE */
    char started[PACKAGE_NAME_SIZE]; /* behind the job's console script or its -m */
};

/* From the least the user's to the most. */
enum owner {
    OWNER_GENERATED, /* written by a compiler, so nobody can edit it */
    OWNER_LIBRARY,
    OWNER_STARTED, /* the user's, unless it turns out to run other code that is */
    OWNER_USER
};

enum owner owner_of_file(const char *path, const struct own_packages *own);

/* Whether it is valid for MLEAK_MINE, and fits in `named`. */
bool is_package_list(const char *text);

/* The rest of the path after site-packages/, or NULL. */
const char *within_site_packages(const char *path);

#endif
