/* The items of every container but a dict. */
#include "cpython/known_types.h"
#include "cpython/visit.h"

enum { DEQUE_FIRST_BLOCK = 24, DEQUE_FIRST_INDEX = 40, DEQUE_BLOCK_ITEMS = 64 };

struct deque_block {
    uintptr_t previous, items[DEQUE_BLOCK_ITEMS], next;
};

/* PyArrayObject after its head, which NumPy 1 and 2 agree on. */
struct numpy_array {
    uintptr_t data;
    int32_t rank;
    uintptr_t dimensions, strides, base, dtype;
    int32_t flags;
};

enum {
    NUMPY_OWNS_DATA = 4,
    NUMPY_TYPE_NUMBER = 28,
    NUMPY_ITEM_SIZE = 32,
    NUMPY_OBJECT = 17,
    NUMPY_HIGHEST_RANK = 64
};

static void visit_array(struct cpython_visit *visit, uintptr_t address, size_t count)
{
    struct cpython_items items;
    cpython_open_items(&items, visit->python, address, count, 1, visit->stride);
    const uintptr_t *item;
    for (size_t i = 0; !visit->has_ended && (item = cpython_item(&items, i)); i += visit->stride)
        cpython_report(visit, CPYTHON_VIA_INDEX, *item, i);
}

void cpython_visit_list(struct cpython_visit *visit, uintptr_t list)
{
    struct {
        uintptr_t length, items, capacity;
    } fields;
    _Static_assert(CPYTHON_LIST_ITEMS == CPYTHON_OBJECT_SIZE + CPYTHON_WORD &&
                       CPYTHON_LIST_CAPACITY == CPYTHON_LIST_ITEMS + CPYTHON_WORD,
                   "they are read together");
    cpython_read(&visit->python->memory, cpython_body(visit->python, list) + CPYTHON_OBJECT_SIZE, &fields,
                 sizeof fields);
    cpython_report(visit, CPYTHON_VIA_STORE, fields.items, 0);
    if (fields.length <= fields.capacity)
        visit_array(visit, fields.items, fields.length);
}

void cpython_visit_tuple(struct cpython_visit *visit, uintptr_t tuple)
{
    const struct cpython *python = visit->python;
    visit_array(visit, cpython_body(python, tuple) + cpython_object_layout(python)->tuple_items,
                cpython_size_of(python, tuple));
}

void cpython_visit_set(struct cpython_visit *visit, uintptr_t set)
{
    const uintptr_t hash_of_removed = UINTPTR_MAX;
    uintptr_t table = cpython_word_of(visit->python, set, CPYTHON_SET_TABLE);
    size_t mask = cpython_word_of(visit->python, set, CPYTHON_SET_MASK), seen = 0;
    if (mask & (mask + 1))
        return;
    if (table != cpython_body(visit->python, set) + CPYTHON_SET_SMALL_TABLE)
        cpython_report(visit, CPYTHON_VIA_STORE, table, 0);
    /* The stride counts members, not slots, because regular hashes fill regular slots. */
    struct cpython_items entries;
    cpython_open_items(&entries, visit->python, table, mask + 1, 2, 1);
    const uintptr_t *entry;
    for (size_t i = 0; !visit->has_ended && (entry = cpython_item(&entries, i)); i++)
        if (entry[0] && entry[1] != hash_of_removed && seen++ % visit->stride == 0)
            cpython_report(visit, CPYTHON_VIA_KEY, entry[0], 0);
}

void cpython_visit_deque(struct cpython_visit *visit, uintptr_t deque)
{
    const struct cpython *python = visit->python;
    uintptr_t first = cpython_word_of(python, deque, DEQUE_FIRST_BLOCK), address = first, previous = 0;
    size_t length = cpython_size_of(python, deque), slot = cpython_word_of(python, deque, DEQUE_FIRST_INDEX);
    size_t index = 0;
    /* With each link back checked, a torn list can come round only to its first block. */
    do {
        struct deque_block block;
        if (!address || !cpython_try_read(&python->memory, address, &block, sizeof block) ||
            (previous && block.previous != previous))
            return;
        cpython_report(visit, CPYTHON_VIA_STORE, address, 0);
        for (; slot < DEQUE_BLOCK_ITEMS && index < length; slot++, index++)
            if (index % visit->stride == 0)
                cpython_report(visit, CPYTHON_VIA_INDEX, block.items[slot], index);
        slot = 0;
        previous = address;
        address = block.next;
    } while (index < length && address != first && !visit->has_ended);
}

static struct numpy_array read_numpy_array(const struct cpython *python, uintptr_t object)
{
    return CPYTHON_READ(struct numpy_array, &python->memory,
                        cpython_body(python, object) + CPYTHON_HEAD_SIZE);
}

/* -1 unless it holds objects in a buffer of its own, which has no gaps. */
static int64_t count_numpy_objects(const struct cpython *python, const struct numpy_array *array)
{
    if (!(array->flags & NUMPY_OWNS_DATA) || array->rank > NUMPY_HIGHEST_RANK ||
        CPYTHON_READ(int32_t, &python->memory, cpython_body(python, array->dtype) + NUMPY_TYPE_NUMBER) !=
            NUMPY_OBJECT)
        return -1;
    int64_t count = 1;
    for (int32_t i = 0; i < array->rank; i++)
        if (__builtin_mul_overflow(count, cpython_word_at(python, array->dimensions + i * sizeof count),
                                   &count))
            return -1;
    return count;
}

/* NumPy 2 moved the size of an item, to make room for 64 bits of flags. */
static double item_size(const struct cpython *python, uintptr_t dtype)
{
    struct {
        int32_t size, alignment;
        int64_t later_size;
    } fields;
    cpython_read(&python->memory, cpython_body(python, dtype) + NUMPY_ITEM_SIZE, &fields, sizeof fields);
    return fields.alignment ? fields.size : (double)fields.later_size;
}

struct cpython_array cpython_read_array(const struct cpython *python, uintptr_t object)
{
    struct numpy_array array = read_numpy_array(python, object);
    double bytes = item_size(python, array.dtype);
    for (int32_t i = 0; i < array.rank && i < NUMPY_HIGHEST_RANK; i++)
        bytes *= (double)cpython_word_at(python, array.dimensions + (size_t)i * CPYTHON_WORD);
    return (struct cpython_array){bytes, array.flags & NUMPY_OWNS_DATA ? 0 : array.base};
}

/* A view keeps its buffer only through `base`. */
void cpython_visit_numpy_array(struct cpython_visit *visit, uintptr_t object)
{
    struct numpy_array array = read_numpy_array(visit->python, object);
    if (array.flags & NUMPY_OWNS_DATA)
        cpython_report(visit, CPYTHON_VIA_DATA, array.data, 0);
    int64_t count = count_numpy_objects(visit->python, &array);
    if (count > 0)
        visit_array(visit, array.data, (size_t)count);
}

static int64_t read_count(const struct cpython *python, uintptr_t object, size_t offset)
{
    int64_t count = object && offset ? (int64_t)cpython_word_of(python, object, offset) : -1;
    return count < 0 ? -1 : count;
}

int64_t cpython_item_count(const struct cpython *python, uintptr_t object, const struct cpython_type *type)
{
    const struct cpython_known_type *known = type->shape.known;
    if (!known)
        return -1;
    if (type->kind == CPYTHON_NUMPY_ARRAY) {
        struct numpy_array array = read_numpy_array(python, object);
        return count_numpy_objects(python, &array);
    }
    if (known->cache)
        return read_count(python, cpython_word_of(python, object, known->cache), CPYTHON_DICT_USED);
    return read_count(python, object, known->length);
}

int64_t cpython_item_bound(const struct cpython *python, uintptr_t object, const struct cpython_type *type)
{
    return type->shape.known ? read_count(python, object, type->shape.known->bound) : -1;
}
