/* Decodes starts and outcomes, which lie in captures and in child notes. Each function returns false for one
 * that makes no sense. */
#ifndef MLEAK_LOAD_CHILDREN_H
#define MLEAK_LOAD_CHILDREN_H

#include "capture/format.h"
#include "reports/model/run.h"

bool decode_start(struct run *run, const struct mleak_start *record, struct start *start);
bool decode_outcome(const struct mleak_outcome *record, struct outcome *outcome);

#endif
