/* The command's view of MLEAK_RESOURCES. */
#ifndef MLEAK_MODEL_RESOURCE_H
#define MLEAK_MODEL_RESOURCE_H

#include "capture/codes.h"

struct resource {
    const char *name, *title, *one, *many;
    unsigned judged_by;
};

extern const struct resource resources[MLEAK_RESOURCE_COUNT];

#endif
