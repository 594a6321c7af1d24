/*
 * The input is parsed as an Example, and then as a list of edits to a good one. Names and values must lie
 * inside the record, and reading must fill exactly the room that measuring asked for.
 */
#include "python/example/example.h"
#include "support.h"

#include <stdlib.h>
#include <string.h>

/* a: two strings. b: floats, packed and not. c: integers that replace a string, with a group among them. */
static const char good[] = "\x0a\x41"
                           "\x0a\x0e\x0a\x01\x61\x12\x09\x0a\x07\x0a\x03xyz\x0a\x00"
                           "\x0a\x12\x0a\x01\x62\x12\x0d\x12\x0b\x0a\x04\0\0\x80\x3f\x0d\0\0\0\x40"
                           "\x0a\x1b\x0a\x01\x63\x12\x05\x0a\x03\x0a\x01q"
                           "\x12\x0f\x1a\x0d\x0a\x03\x01\x80\x01\x13\x08\x01\x1b\x1c\x14\x08\x07";
enum { GOOD_SIZE = sizeof good - 1, GOOD_VALUES = 7, UNWRITTEN = 0xa5 };

static bool is_inside(struct span part, struct span whole)
{
    return whole.at <= part.at && part.at <= part.end && part.end <= whole.end;
}

static void read_values(struct example *example, const struct feature *feature, struct span record)
{
    static const size_t sizes[] = {0, sizeof(struct span), sizeof(float), sizeof(int64_t)};
    size_t size = feature->count * sizes[feature->kind];
    uint8_t *first = malloc(size ? size : 1), *second = calloc(size ? size : 1, 1);
    REQUIRE(first && second);
    memset(first, UNWRITTEN, size);
    if (feature_read(example, feature, first)) {
        REQUIRE(feature_read(example, feature, second) && memcmp(first, second, size) == 0);
        for (size_t i = 0; feature->kind == FEATURE_BYTES && i < feature->count; i++)
            REQUIRE(is_inside(((struct span *)first)[i], record));
    }
    free(first);
    free(second);
}

/* Returns the number of values, or 0 after a fault. A copy lets the sanitizer see a read past either end. */
static size_t parse(const void *data, size_t size)
{
    uint8_t *copy = malloc(size ? size : 1);
    REQUIRE(copy);
    memcpy(copy, data, size);
    struct span record = {copy, copy + size};
    struct example example = {.rest = record};
    size_t values = 0;
    for (struct feature feature; example_next(&example, &feature) && feature_measure(&example, &feature);) {
        REQUIRE(is_inside(feature.name, record) && (values += feature.count) <= size);
        read_values(&example, &feature, record);
    }
    REQUIRE(!example.fault || (record.at <= example.fault && example.fault < record.end));
    values = example.fault ? 0 : values;
    free(copy);
    return values;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    REQUIRE(parse(good, GOOD_SIZE) == GOOD_VALUES);
    parse(input, size);
    uint8_t edited[GOOD_SIZE];
    memcpy(edited, good, GOOD_SIZE);
    for (size_t i = 0; i + 1 < size && i < 8; i += 2) {
        edited[input[i] % GOOD_SIZE] ^= input[i + 1];
        parse(edited, GOOD_SIZE);
    }
    return 0;
}
