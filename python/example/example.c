#include "python/example/example.h"

#include <endian.h>
#include <string.h>

enum wire_type { VARINT, FIXED64, DELIMITED, GROUP_START, GROUP_END, FIXED32 };
enum { MORE_BYTES = 0x80, DEEPEST_GROUP = 100, ENTRY_KEY = 1, ENTRY_VALUE = 2 };

struct field {
    uint32_t number;
    enum wire_type type;
    const uint8_t *start;
    struct span content; /* without the tag and the length */
};

static size_t size_of(struct span span)
{
    return (size_t)(span.end - span.at);
}

static inline bool take_varint(struct span *span, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && span->at < span->end; shift += 7) {
        uint8_t byte = *span->at++;
        *value |= (uint64_t)(byte & (MORE_BYTES - 1)) << shift;
        if (byte < MORE_BYTES)
            return true;
    }
    return false;
}

/* A group's start and end come as fields with no content. */
static inline bool take_field(struct span *span, struct field *field)
{
    uint64_t tag, value, size = 0;
    field->start = span->at;
    if (!take_varint(span, &tag) || tag > UINT32_MAX || !(tag >> 3) || (tag & 7) > FIXED32)
        return false;
    field->number = (uint32_t)(tag >> 3);
    field->type = tag & 7;
    if (field->type == DELIMITED && !take_varint(span, &size))
        return false;
    field->content.at = span->at;
    if (field->type == VARINT && !take_varint(span, &value))
        return false;
    if (field->type == FIXED32 || field->type == FIXED64)
        size = field->type == FIXED32 ? sizeof(uint32_t) : sizeof(uint64_t);
    if (size > size_of(*span))
        return false;
    field->content.end = span->at += size;
    return true;
}

static bool skip_group(struct span *span, uint32_t number)
{
    uint32_t open[DEEPEST_GROUP] = {number};
    struct field field;
    for (size_t depth = 1; depth;) {
        if (!take_field(span, &field) || (field.type == GROUP_START && depth == DEEPEST_GROUP))
            return false;
        if (field.type == GROUP_START)
            open[depth++] = field.number;
        else if (field.type == GROUP_END && open[--depth] != field.number)
            return false;
    }
    return true;
}

/* False at the end of the span, and from the first fault on. */
static inline bool next_field(struct example *example, struct span *span, struct field *field)
{
    if (span->at == span->end || example->fault)
        return false;
    if (take_field(span, field) && field->type != GROUP_END &&
        (field->type != GROUP_START || skip_group(span, field->number)))
        return true;
    example->fault = field->start;
    return false;
}

/* The content of the next message or string that has that number. */
static bool next_part(struct example *example, struct span *span, uint32_t number, struct span *part)
{
    for (struct field field; next_field(example, span, &field);)
        if (field.number == number && field.type == DELIMITED) {
            *part = field.content;
            return true;
        }
    return false;
}

bool example_next(struct example *example, struct feature *feature)
{
    while (!next_part(example, &example->features, 1, &feature->entry))
        if (!next_part(example, &example->rest, 1, &example->features))
            return false;
    struct span rest = feature->entry;
    feature->name = (struct span){rest.at, rest.at};
    while (next_part(example, &rest, ENTRY_KEY, &feature->name))
        continue;
    return !example->fault;
}

/* Both add to `*count`. They store the values too, unless `values` is NULL. */
static bool add_floats(struct span packed, float *values, size_t *count)
{
    size_t added = size_of(packed) / sizeof *values;
    for (size_t i = 0; values && i < added; i++) {
        uint32_t bits;
        memcpy(&bits, packed.at + i * sizeof bits, sizeof bits);
        bits = le32toh(bits);
        memcpy(&values[*count + i], &bits, sizeof bits);
    }
    *count += added;
    return size_of(packed) % sizeof *values == 0;
}

static bool add_integers(struct span packed, int64_t *values, size_t *count)
{
    size_t total = *count;
    if (values) {
        for (uint64_t value; packed.at < packed.end; values[total++] = (int64_t)value)
            if (!take_varint(&packed, &value))
                return false;
    } else {
        for (const uint8_t *byte = packed.at; byte < packed.end; byte++)
            total += *byte < MORE_BYTES;
    }
    *count = total;
    return packed.at == packed.end || packed.end[-1] < MORE_BYTES;
}

/* A single number has the same bytes as a packed list of one. */
static void add_list(struct example *example, const struct field *list, void *values, size_t *count)
{
    struct span rest = list->content;
    for (struct field field; next_field(example, &rest, &field);) {
        bool is_sound = true, is_delimited = field.type == DELIMITED;
        if (field.number != 1)
            continue;
        if (list->number == FEATURE_FLOAT && (is_delimited || field.type == FIXED32))
            is_sound = add_floats(field.content, values, count);
        if (list->number == FEATURE_INT64 && (is_delimited || field.type == VARINT))
            is_sound = add_integers(field.content, values, count);
        if (list->number == FEATURE_BYTES && is_delimited) {
            if (values)
                ((struct span *)values)[*count] = field.content;
            ++*count;
        }
        if (!is_sound)
            example->fault = field.start;
    }
}

/* As protobuf merges them: lists of one kind are joined, and a list of another kind starts afresh. */
static bool add_lists(struct example *example, struct feature *feature, void *values)
{
    struct span entry = feature->entry, lists;
    while (next_part(example, &entry, ENTRY_VALUE, &lists))
        for (struct field list; next_field(example, &lists, &list);) {
            if (list.type != DELIMITED || list.number > FEATURE_INT64 || list.start < feature->first_list)
                continue;
            if (list.number != feature->kind) {
                feature->kind = list.number;
                feature->count = 0;
                feature->first_list = list.start;
            }
            add_list(example, &list, values, &feature->count);
        }
    return !example->fault;
}

bool feature_measure(struct example *example, struct feature *feature)
{
    feature->kind = FEATURE_UNSET;
    feature->count = 0;
    feature->first_list = feature->entry.at;
    return add_lists(example, feature, NULL);
}

bool feature_read(struct example *example, const struct feature *feature, void *values)
{
    struct feature again = *feature;
    again.count = 0;
    return add_lists(example, &again, values);
}
