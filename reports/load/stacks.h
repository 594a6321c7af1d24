/* Reads the records that stacks are made of. Each function returns NULL for one that makes no sense. */
#ifndef MLEAK_LOAD_STACKS_H
#define MLEAK_LOAD_STACKS_H

#include "reports/load/reader.h"

const void *read_module(struct reader *reader, const struct mleak_module *record);
const void *read_native_frame(struct reader *reader, const struct mleak_native_frame *record);
const void *read_python_frame(struct reader *reader, const struct mleak_python_frame *record);
const void *read_stack(struct reader *reader, const struct mleak_stack *record);

#endif
