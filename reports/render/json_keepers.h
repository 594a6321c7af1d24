/* What the report of a run and that of `mleak inspect` share. */
#ifndef MLEAK_RENDER_JSON_KEEPERS_H
#define MLEAK_RENDER_JSON_KEEPERS_H

#include "reports/model/keeper.h"

#include <jansson.h>

json_t *keeper_json(const void *item);

/* Frees the explanation. */
json_t *no_keeper_json(const struct no_keeper *no_keeper, char *explanation);

#endif
