#include "cpython/dicts.h"

#include "cpython/known_types.h"
#include "cpython/strings.h"
#include "cpython/visit.h"

enum { LARGEST_LOG2 = 40, LONGEST_LOOKUP = 4096 };

struct table {
    uintptr_t keys, entries;
    size_t count, width; /* an entry ends with its key and its value */
    bool is_split;
    uintptr_t values; /* of a split table, whose keys belong to a class */
    uintptr_t block;  /* of the keys, or of a split table's values; 0 if that is inside an instance */
};

static void find_old_entries(const struct cpython *python, struct table *table)
{
    struct cpython_keys_before_311 head;
    cpython_read(&python->memory, table->keys, &head, sizeof head);
    if (head.size >> LARGEST_LOG2 || (head.size & (head.size - 1)) || head.entry_count > head.size)
        return;
    size_t index_size = head.size <= UINT8_MAX    ? 1
                        : head.size <= UINT16_MAX ? 2
                        : head.size <= UINT32_MAX ? 4
                                                  : 8;
    table->entries = table->keys + sizeof head + head.size * index_size;
    table->count = head.entry_count;
}

static void find_entries(const struct cpython *python, struct table *table)
{
    struct cpython_keys head;
    cpython_read(&python->memory, table->keys, &head, sizeof head);
    if (head.log2_table_bytes > LARGEST_LOG2 || head.entry_count >> head.log2_table_bytes)
        return;
    table->entries = table->keys + sizeof head + ((size_t)1 << head.log2_table_bytes);
    table->count = head.entry_count;
    table->width = head.kind == CPYTHON_KEYS_OF_ANY_TYPE ? 3 : 2;
}

static struct table open_table(const struct cpython *python, uintptr_t keys, uintptr_t values)
{
    struct table table = {
        .keys = keys, .width = 3, .is_split = values != 0, .values = values, .block = values ? values : keys};
    if (keys && cpython_version(python) < 311)
        find_old_entries(python, &table);
    else if (keys)
        find_entries(python, &table);
    if (values && cpython_version(python) >= 313) {
        struct cpython_values head;
        cpython_read(&python->memory, values, &head, sizeof head);
        size_t capacity = head.is_embedded && !head.is_valid ? 0 : head.capacity;
        table.values += sizeof head;
        table.count = table.count < capacity ? table.count : capacity;
        table.block = head.is_embedded ? 0 : values;
    }
    return table;
}

static struct table table_of(const struct cpython *python, uintptr_t dict)
{
    uintptr_t blocks[2];
    _Static_assert(CPYTHON_DICT_VALUES == CPYTHON_DICT_KEYS + CPYTHON_WORD, "they are read together");
    cpython_read(&python->memory, cpython_body(python, dict) + CPYTHON_DICT_KEYS, blocks, sizeof blocks);
    return open_table(python, blocks[0], blocks[1]);
}

/* `key_references` is how many references to each key to report. */
static void visit_entries(struct cpython_visit *visit, const struct table *table, enum cpython_via via,
                          size_t stride, int key_references)
{
    struct cpython_items entries, values;
    cpython_open_items(&entries, visit->python, table->entries, table->count, table->width, stride);
    cpython_open_items(&values, visit->python, table->values, table->count, 1, stride);
    const uintptr_t *entry;
    for (size_t i = 0; !visit->has_ended && (entry = cpython_item(&entries, i)); i += stride) {
        uintptr_t key = entry[table->width - 2];
        uintptr_t value = table->is_split ? cpython_item_word(&values, i) : entry[table->width - 1];
        if (!key || !value)
            continue;
        cpython_report(visit, via, value, key);
        for (int held = 0; held < key_references; held++)
            cpython_report(visit, CPYTHON_VIA_KEY, key, 0);
    }
}

/* An OrderedDict has a node for each key. Its table of them is quicker to read than their list. */
static void visit_nodes(struct cpython_visit *visit, uintptr_t dict, size_t offset)
{
    uintptr_t table = cpython_word_of(visit->python, dict, offset);
    size_t size = cpython_word_of(visit->python, dict, offset + CPYTHON_WORD), seen = 0;
    struct cpython_items nodes;
    cpython_open_items(&nodes, visit->python, table, size, 1, 1);
    cpython_report(visit, CPYTHON_VIA_STORE, table, 0);
    const uintptr_t *node;
    for (size_t i = 0; !visit->has_ended && (node = cpython_item(&nodes, i)); i++)
        if (*node && seen++ % visit->stride == 0)
            cpython_report(visit, CPYTHON_VIA_STORE, *node, 0);
}

void cpython_visit_dict(struct cpython_visit *visit, uintptr_t dict, const struct cpython_type *type)
{
    struct table table = table_of(visit->python, dict);
    size_t node_table = type->shape.known->node_table;
    /* Dicts that never had an entry share one block. */
    if (table.count)
        cpython_report(visit, CPYTHON_VIA_STORE, table.block, 0);
    if (node_table)
        visit_nodes(visit, dict, node_table);
    visit_entries(visit, &table, CPYTHON_VIA_VALUE, visit->stride, !table.is_split + (node_table != 0));
}

void cpython_look_through_dict(struct cpython_visit *visit, uintptr_t dict, enum cpython_via via)
{
    if (!dict)
        return;
    struct table table = table_of(visit->python, dict);
    cpython_report(visit, CPYTHON_VIA_DATA, dict, 0);
    if (table.count)
        cpython_report(visit, CPYTHON_VIA_DATA, table.block, 0);
    visit_entries(visit, &table, via, 1, 0);
}

void cpython_visit_values(struct cpython_visit *visit, uintptr_t keys, uintptr_t values)
{
    struct table table = open_table(visit->python, keys, values);
    cpython_report(visit, CPYTHON_VIA_DATA, table.block, 0);
    visit_entries(visit, &table, CPYTHON_VIA_ATTRIBUTE, 1, 0);
}

struct lookup {
    const struct cpython *python;
    const char *key;
    uintptr_t value;
    size_t steps;
};

static bool compare_key(const struct cpython_reference *reference, void *context)
{
    struct lookup *lookup = context;
    char key[CPYTHON_NAME_SIZE];
    if (reference->via == CPYTHON_VIA_VALUE &&
        cpython_is(lookup->python, reference->name, CPYTHON_FLAG_STRING) &&
        strcmp(cpython_read_string(lookup->python, reference->name, key, sizeof key), lookup->key) == 0)
        lookup->value = reference->target;
    return !lookup->value && ++lookup->steps < LONGEST_LOOKUP;
}

uintptr_t cpython_dict_lookup(const struct cpython *python, uintptr_t dict, const char *key)
{
    struct lookup lookup = {python, key, 0, 0};
    struct cpython_visit visit = {python, compare_key, &lookup, 1, false};
    if (cpython_is(python, dict, CPYTHON_FLAG_DICT))
        cpython_look_through_dict(&visit, dict, CPYTHON_VIA_VALUE);
    return lookup.value;
}
