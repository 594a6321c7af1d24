#include "cpython/iterators.h"

#include "cpython/instructions.h"
#include "cpython/integers.h"
#include "cpython/strings.h"

enum { FIELDS = 5, LONGEST_HEAD = 4, PAGE = 4096, REMEMBERED = 61, IMMUTABLE_TYPE = 1 << 8 };

enum way { UNKNOWN, UP, DOWN, RANGE, COUNT, SLICE, REPEAT, FIRST_OF_TUPLE, GENERATOR, INTEGER };

static const struct counter {
    char name[26];
    uint8_t way;
    uint8_t field; /* in words, after the object's head */
} counters[] = {
    {"", UNKNOWN, 0},
    {"range_iterator", RANGE, 0},
    {"enumerate", UP, 0},
    {"list_iterator", UP, 0},
    {"tuple_iterator", UP, 0},
    {"iterator", UP, 0},
    {"str_iterator", UP, 0},
    {"str_ascii_iterator", UP, 0},
    {"bytes_iterator", UP, 0},
    {"list_reverseiterator", DOWN, 0},
    {"reversed", DOWN, 0},
    {"dict_keyiterator", DOWN, 4},
    {"dict_valueiterator", DOWN, 4},
    {"dict_itemiterator", DOWN, 4},
    {"set_iterator", DOWN, 3},
    {"itertools.count", COUNT, 0},
    {"itertools.islice", SLICE, 4},
    {"itertools.repeat", REPEAT, 1},
    {"zip", FIRST_OF_TUPLE, 1},
    {"map", FIRST_OF_TUPLE, 0},
    {"generator", GENERATOR, 0},
    {"int", INTEGER, 0},
};

static size_t find_row(const struct cpython *wary, uintptr_t name_address)
{
    char name[sizeof counters->name];
    cpython_read_c_string(wary, name_address, name, sizeof name);
    size_t row = sizeof counters / sizeof *counters - 1;
    while (row && strcmp(name, counters[row].name) != 0)
        row--;
    return row;
}

static const struct counter *recognise(const struct cpython *wary, uintptr_t type)
{
    /* A type and its row share a word, so that threads need no lock. */
    static uintptr_t remembered[REMEMBERED];
    uintptr_t *place = &remembered[type % REMEMBERED], entry = __atomic_load_n(place, __ATOMIC_RELAXED);
    if (!type || entry >> 8 == type)
        return &counters[type ? entry & UINT8_MAX : 0];
    uintptr_t words[(CPYTHON_TYPE_FLAGS - CPYTHON_TYPE_NAME) / CPYTHON_WORD + 1];
    cpython_read(&wary->memory, cpython_body(wary, type) + CPYTHON_TYPE_NAME, words, sizeof words);
    uintptr_t flags = words[sizeof words / sizeof *words - 1];
    bool is_static = !(flags & CPYTHON_FLAG_HEAP_TYPE);
    /* A class may have any name. From 3.12 the types of itertools are on the heap too, but immutable. */
    if (!(flags & CPYTHON_FLAG_READY) || !(is_static || (flags & IMMUTABLE_TYPE)))
        return &counters[0];
    size_t row = find_row(wary, words[0]);
    if (is_static)
        __atomic_store_n(place, type << 8 | row, __ATOMIC_RELAXED);
    return &counters[row];
}

/* A short object may lie at the very end of a mapping. */
static void read_start(const struct cpython *wary, uintptr_t object, int64_t *words, size_t size)
{
    if (cpython_try_read(&wary->memory, object, words, size))
        return;
    memset(words, 0, size);
    size_t in_page = PAGE - object % PAGE;
    if (in_page < size)
        cpython_read(&wary->memory, object, words, in_page);
}

static enum cpython_counting read_int(const struct cpython *wary, const int64_t *fields, int64_t *value)
{
    uint32_t digits[2];
    memcpy(digits, &fields[1], sizeof digits);
    return cpython_decode_integer(wary, (size_t)fields[0], digits, value) ? CPYTHON_COUNTS_INTEGER
                                                                          : CPYTHON_COUNTS_NOTHING;
}

static int64_t negated(int64_t left)
{
    return (int64_t)(0 - (uint64_t)left);
}

enum cpython_counting cpython_read_iterator(const struct cpython *wary, uintptr_t object, int64_t *value)
{
    int64_t words[LONGEST_HEAD + FIELDS];
    size_t head = (wary->build->layout.longer_head + CPYTHON_HEAD_SIZE) / CPYTHON_WORD;
    if (!object)
        return CPYTHON_COUNTS_NOTHING;
    read_start(wary, object, words, (head + FIELDS) * CPYTHON_WORD);
    const struct counter *counter = recognise(wary, (uintptr_t)words[head - 1]);
    const int64_t *fields = words + head;
    unsigned version = cpython_version(wary);
    *value = fields[counter->field];
    switch (counter->way) {
    case UP:
        return CPYTHON_COUNTS_ITSELF;
    case DOWN:
        *value = negated(*value);
        return CPYTHON_COUNTS_ITSELF;
    case RANGE: /* from 3.12 it has no index, only how many are left */
        *value = version >= 312 ? negated(fields[2]) : *value;
        return CPYTHON_COUNTS_ITSELF;
    case COUNT: /* with a step other than 1, it counts in an object */
        return *value == INT64_MAX ? CPYTHON_COUNTS_NOTHING : CPYTHON_COUNTS_ITSELF;
    case SLICE: /* how many it has taken, of which it yields one in each step */
        if (fields[3] <= 0)
            return CPYTHON_COUNTS_NOTHING;
        *value = *value / fields[3] + (*value % fields[3] != 0);
        return CPYTHON_COUNTS_ITSELF;
    case REPEAT: /* -1 if it is endless */
        *value = negated(*value);
        return *value > 0 ? CPYTHON_COUNTS_NOTHING : CPYTHON_COUNTS_ITSELF;
    case FIRST_OF_TUPLE:
        *value = *value ? (int64_t)cpython_word_at(wary, cpython_tuple_items(wary, (uintptr_t)*value)) : 0;
        return CPYTHON_COUNTS_BY_INNER;
    case GENERATOR:
        if (version >= 311)
            *value = (int64_t)(cpython_body(wary, object) + cpython_object_layout(wary)->generator.frame);
        return CPYTHON_COUNTS_GENERATOR;
    case INTEGER:
        return read_int(wary, fields, value);
    default:
        return CPYTHON_COUNTS_NOTHING;
    }
}
