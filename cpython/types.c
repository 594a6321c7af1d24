#include "cpython/types.h"

#include "cpython/known_types.h"
#include "cpython/members.h"
#include "cpython/resources.h"
#include "cpython/strings.h"

enum { MOST_METATYPES = 8, COLLECTOR_LINKS = 16, MANAGED_FIELDS = 16, LARGEST_OLD_GENERATOR = 120 };

static uint32_t free_threaded_count(const struct cpython *python, uintptr_t object)
{
    /* Added to the count of an object to which the interpreter holds references that it does not count. */
    const int64_t deferred = INT64_MAX / 8;
    uint32_t local = CPYTHON_READ(uint32_t, &python->memory, object + CPYTHON_LOCAL_COUNT);
    if (local == UINT32_MAX)
        return UINT32_MAX;
    int64_t count = local + (CPYTHON_READ(int64_t, &python->memory, object + CPYTHON_SHARED_COUNT) >> 2);
    if (count > deferred / 2)
        count = count > deferred ? count - deferred : 1;
    return count > 0 && count < UINT32_MAX ? (uint32_t)count : 0;
}

uint32_t cpython_reference_count(const struct cpython *python, uintptr_t object)
{
    if (python->build->layout.longer_head)
        return free_threaded_count(python, object);
    uint64_t count = cpython_word_at(python, object);
    if (cpython_version(python) >= 314)
        count &= (UINT64_C(1) << 48) - 1; /* flags lie above */
    /* Allocators and free lists put a pointer where the count was. An old extension may carry into bit 32. */
    if (count >> 33)
        return 0;
    if (cpython_version(python) >= 312 && count > INT32_MAX)
        return UINT32_MAX;
    return count < UINT32_MAX ? (uint32_t)count : 0;
}

static bool is_type(const struct cpython *python, uintptr_t address)
{
    if (address % CPYTHON_WORD || !cpython_is(python, address, CPYTHON_FLAG_TYPE))
        return false;
    uintptr_t type_type = cpython_type_of(python, python->build->code_type);
    for (int i = 0; i < MOST_METATYPES && address; i++)
        if ((address = cpython_type_of(python, address)) == type_type)
            return address != 0;
    return false;
}

static const char *read_c_name(const struct cpython *python, uintptr_t type, char *text, size_t size)
{
    return cpython_read_c_string(python, cpython_word_of(python, type, CPYTHON_TYPE_NAME), text, size);
}

static void read_name(const struct cpython *python, struct cpython_type *type)
{
    if (type->shape.flags & CPYTHON_FLAG_HEAP_TYPE) {
        size_t offset = cpython_object_layout(python)->heap_type.qualified_name;
        uintptr_t name = cpython_word_of(python, type->address, offset);
        if (cpython_is(python, name, CPYTHON_FLAG_STRING) && cpython_string_data(python, name)) {
            cpython_read_string(python, name, type->name, sizeof type->name);
            return;
        }
    }
    char full[4 * CPYTHON_NAME_SIZE];
    const char *dot = strrchr(read_c_name(python, type->address, full, sizeof full), '.');
    const char *name = dot ? dot + 1 : full;
    memcpy(type->name, name, strnlen(name, sizeof type->name - 1));
}

/* Cython gives its generators the interpreter's names, and a layout of its own. */
static bool is_imitation(const struct cpython *python, uintptr_t type, const struct cpython_known_type *known)
{
    if (known->kind != CPYTHON_GENERATOR)
        return false;
    if (cpython_version(python) >= 311)
        return cpython_word_of(python, type, CPYTHON_TYPE_ITEM_SIZE) != CPYTHON_WORD;
    return cpython_word_of(python, type, CPYTHON_TYPE_BASIC_SIZE) > LARGEST_OLD_GENERATOR;
}

/* Returns the nearest base that has a row, or else `object`. 0 if the bases never end. */
static uintptr_t find_known_base(const struct cpython *python, uintptr_t base, struct cpython_shape *shape)
{
    for (int i = 0; i < CPYTHON_MOST_BASES; i++) {
        char name[CPYTHON_NAME_SIZE];
        read_c_name(python, base, name, sizeof name);
        uint64_t flags = cpython_word_of(python, base, CPYTHON_TYPE_FLAGS);
        const struct cpython_known_type *known =
            cpython_find_known_type(cpython_version(python), name, flags);
        if (known && !is_imitation(python, base, known)) {
            shape->known = known;
            return base;
        }
        if (!shape->active_threads && strcmp(name, "Thread") == 0)
            shape->active_threads = cpython_active_threads(python, base);
        uintptr_t next = cpython_word_of(python, base, CPYTHON_TYPE_BASE);
        if (!next)
            return strcmp(name, "object") == 0 ? base : 0;
        base = next;
    }
    return 0;
}

/* Returns false if the word was explained already. */
static bool explain(struct cpython_shape *shape, uintptr_t offset)
{
    uintptr_t word = offset / CPYTHON_WORD;
    if (word >= CPYTHON_MAPPED_WORDS)
        return true;
    bool is_new = !cpython_is_explained(shape, word);
    shape->explained[word / 64] |= UINT64_C(1) << word % 64;
    return is_new;
}

static void extend(struct cpython_shape *shape, uintptr_t offset)
{
    if (offset / CPYTHON_WORD >= shape->extent)
        shape->extent = (uint32_t)(offset / CPYTHON_WORD + 1);
}

static void list_members(const struct cpython *python, uintptr_t type, struct cpython_shape *shape)
{
    struct cpython_member_cursor cursor = cpython_first_member(python, type, shape->last_base);
    for (struct cpython_member member; cpython_next_member(python, &cursor, &member);) {
        if (!explain(shape, member.offset))
            continue;
        extend(shape, member.offset);
        if (shape->member_count < CPYTHON_KEPT_MEMBERS) {
            shape->member_offsets[shape->member_count] = (uint32_t)member.offset;
            shape->member_names[shape->member_count] = member.name;
        }
        shape->member_count++;
    }
}

static void find_unknown_fields(struct cpython_shape *shape, uintptr_t from)
{
    /* The size of a subclass of int, tuple or bytes counts a dict that lies after the items. */
    size_t end = shape->basic_size - (shape->dict_offset < 0 ? CPYTHON_WORD : 0);
    size_t words = end / CPYTHON_WORD;
    /* Members past the map could not be told from unknown fields. */
    if (shape->extent > CPYTHON_MAPPED_WORDS)
        words = words < CPYTHON_MAPPED_WORDS ? words : CPYTHON_MAPPED_WORDS;
    for (size_t word = (from + CPYTHON_WORD - 1) / CPYTHON_WORD; word < words; word++) {
        if (cpython_is_explained(shape, word))
            continue;
        shape->first_unknown = shape->first_unknown ? shape->first_unknown : (uint32_t)word;
        shape->last_unknown = (uint32_t)word;
        extend(shape, word * CPYTHON_WORD);
    }
}

static void map_fields(const struct cpython *python, struct cpython_type *type, uintptr_t known_base)
{
    struct cpython_shape *shape = &type->shape;
    const struct cpython_known_type *known = shape->known;
    enum cpython_rest rest = known ? known->rest : CPYTHON_REST_UNKNOWN;
    explain(shape, (uintptr_t)shape->dict_offset);
    explain(shape, cpython_word_of(python, type->address, CPYTHON_TYPE_WEAK_LIST_OFFSET));
    for (size_t i = 0; known && known->fields[i].offset; i++) {
        explain(shape, cpython_body(python, known->fields[i].offset));
        extend(shape, cpython_body(python, known->fields[i].offset));
    }
    shape->last_base = rest == CPYTHON_REST_IGNORED ? known_base : 0;
    list_members(python, type->address, shape);
    if (rest == CPYTHON_REST_UNKNOWN)
        find_unknown_fields(shape, cpython_body(python, CPYTHON_HEAD_SIZE));
    else if (!shape->item_size || type->kind == CPYTHON_TYPE)
        find_unknown_fields(shape, cpython_word_of(python, known_base, CPYTHON_TYPE_BASIC_SIZE));
}

/* Earlier versions had other uses, or none, for the same bits. */
static uint64_t read_flags(const struct cpython *python, uintptr_t type)
{
    unsigned version = cpython_version(python);
    return cpython_word_of(python, type, CPYTHON_TYPE_FLAGS) &
           ~((version < 311 ? CPYTHON_FLAG_MANAGED_DICT : 0) |
             (version < 312 ? CPYTHON_FLAG_MANAGED_WEAKREF : 0) |
             (version < 313 ? CPYTHON_FLAG_INLINE_VALUES : 0));
}

static bool read_sizes(const struct cpython *python, uintptr_t type, struct cpython_shape *shape)
{
    uintptr_t basic_size = cpython_word_of(python, type, CPYTHON_TYPE_BASIC_SIZE);
    uintptr_t item_size = cpython_word_of(python, type, CPYTHON_TYPE_ITEM_SIZE);
    shape->basic_size = (uint32_t)basic_size;
    shape->item_size = (uint32_t)item_size;
    if (!(shape->flags & CPYTHON_FLAG_MANAGED_DICT))
        shape->dict_offset = (int32_t)cpython_word_of(python, type, CPYTHON_TYPE_DICT_OFFSET);
    return basic_size >= CPYTHON_HEAD_SIZE && basic_size < CPYTHON_LARGEST_OBJECT &&
           item_size < CPYTHON_LARGEST_OBJECT;
}

static bool refers_to_nothing(const struct cpython_type *type)
{
    const struct cpython_shape *shape = &type->shape;
    return (type->kind == CPYTHON_LEAF || type->kind == CPYTHON_OTHER) && !shape->extent &&
           !shape->dict_offset && !(shape->flags & (CPYTHON_FLAG_MANAGED_DICT | CPYTHON_FLAG_STRING)) &&
           !cpython_has_unknown_items(type);
}

bool cpython_read_type(const struct cpython *python, uintptr_t address, struct cpython_type *type)
{
    const struct cpython_object_layout *layout = cpython_object_layout(python);
    if (!layout->tuple_items || !is_type(python, address))
        return false;
    *type = (struct cpython_type){.address = address, .shape.flags = read_flags(python, address)};
    struct cpython_shape *shape = &type->shape;
    uintptr_t known_base = find_known_base(python, address, shape);
    if (!known_base || !read_sizes(python, address, shape))
        return false;
    /* 3.9 makes the entries of an lru_cache without ever readying their type. */
    if (!(shape->flags & CPYTHON_FLAG_READY) && !(shape->known && known_base == address))
        return false;
    read_name(python, type);
    type->kind = shape->known ? shape->known->kind : CPYTHON_OTHER;
    type->is_collected = shape->flags & CPYTHON_FLAG_COLLECTED;
    if (type->is_collected && !python->build->layout.longer_head)
        type->preheader += COLLECTOR_LINKS;
    if (shape->flags & (CPYTHON_FLAG_MANAGED_DICT | CPYTHON_FLAG_MANAGED_WEAKREF))
        type->preheader += MANAGED_FIELDS;
    if (shape->flags & CPYTHON_FLAG_HEAP_TYPE)
        shape->shared_keys = cpython_word_of(python, address, layout->heap_type.shared_keys);
    map_fields(python, type, known_base);
    type->refers_to_nothing = refers_to_nothing(type);
    return true;
}
