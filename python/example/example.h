/*
 * Reads a serialized tf.train.Example in place, and allocates nothing. In protobuf's notation:
 *
 *   Example  { Features features = 1; }
 *   Features { map<string, Feature> feature = 1; }
 *   Feature  { oneof kind { BytesList = 1; FloatList = 2; Int64List = 3; } }
 *
 * Each list has its values in field 1. Unknown fields are passed over, and so is one of the wrong wire type.
 */
#ifndef MLEAK_PYTHON_EXAMPLE_H
#define MLEAK_PYTHON_EXAMPLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct span {
    const uint8_t *at, *end;
};

/* Start with `rest` as the record, and all else zero. */
struct example {
    struct span rest, features;
    const uint8_t *fault; /* after a call has failed: where the field that makes no sense starts */
};

enum feature_kind { FEATURE_UNSET, FEATURE_BYTES, FEATURE_FLOAT, FEATURE_INT64 };

struct feature {
    struct span name, entry;
    /* Set by feature_measure. */
    enum feature_kind kind;
    size_t count;
    const uint8_t *first_list; /* those before it were replaced by one of another kind */
};

/* False at the end, or after a fault. A name can come again, and its last feature is the one that counts. */
bool example_next(struct example *example, struct feature *feature);

bool feature_measure(struct example *example, struct feature *feature);

/* `values` has room for `count` of struct span, float or int64_t. */
bool feature_read(struct example *example, const struct feature *feature, void *values);

#endif
