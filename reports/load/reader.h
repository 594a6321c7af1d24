/* Safe access to one capture's records. Each function returns NULL, or 0, unless the record is whole. */
#ifndef MLEAK_LOAD_READER_H
#define MLEAK_LOAD_READER_H

#include "reports/load/header.h"
#include "reports/model/run.h"

struct reader {
    struct run *run;
    struct image *image;
    const char *bytes;
    size_t length;
    const struct contents *contents;
    const void **objects; /* what each record became, by offset / 8 */
    size_t history_bytes; /* copied so far */
};

#define LARGEST_AMOUNT ((int64_t)1 << 60)

uint32_t tag_at(const struct reader *reader, size_t ref);
const void *record_at(const struct reader *reader, mleak_ref ref, enum mleak_record_type type);

/* Only records that came earlier have objects, which rules out cycles. */
const void *object_at(const struct reader *reader, mleak_ref ref, enum mleak_record_type type);

const struct mleak_string *string_at(const struct reader *reader, mleak_ref ref);

/* The same as a copy that lasts as long as the run. */
const char *text_at(const struct reader *reader, mleak_ref ref);

bool amounts_are_valid(const int64_t *amounts, size_t count);

#endif
