#ifndef MLEAK_LOAD_PACK_H
#define MLEAK_LOAD_PACK_H

#include "reports/model/run.h"

bool is_pack(const char *path);

/* Fills an empty run, but for its processes. Returns NULL, or what is wrong; the caller frees that. */
char *unpack_run(struct run *run, const char *path);

#endif
