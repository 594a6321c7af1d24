/* A module's record, by which packs know modules too. */
#ifndef MLEAK_LOAD_MODULES_H
#define MLEAK_LOAD_MODULES_H

#include "reports/model/run.h"

/* The run's module for the record, or NULL if that makes no sense. It need not be aligned. */
const struct module *decode_module(struct run *run, const char *path, const void *bytes, size_t length);

/* The record without its path, for the caller to free. */
GBytes *encode_module(const struct module *module);

/* `bytes` is a record's whole field. Returns false if `length` is more than that. */
bool decode_build_id(const uint8_t *bytes, uint32_t length, struct build_id *id);

#endif
