#include "reports/model/resource.h"

const struct resource resources[MLEAK_RESOURCE_COUNT] = {
#define X(id, name, title, one, many, judged_by) {name, title, one, many, judged_by},
    MLEAK_RESOURCES(X)
#undef X
};
