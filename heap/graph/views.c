#include "heap/graph/views.h"

enum {
    WORD = sizeof(uintptr_t),
    SHARED_COUNTS = 2 * WORD /* std::make_shared puts them before the object */
};

static struct view view_of(uintptr_t base, double bytes, double shown)
{
    return bytes > 0 && bytes < (double)INT64_MAX && shown >= 0
               ? (struct view){base, bytes, MIN(shown / bytes, 1)}
               : (struct view){0};
}

static const char *class_at(struct job *job, uintptr_t object)
{
    const char *name = native_class_of(job->names, memory_word(job->memory, object));
    return name ? name : "";
}

static bool is_numpy_array(struct job *job, uintptr_t object)
{
    const struct cpython_type *type = job_type_of(job, object);
    return type && type->kind == CPYTHON_NUMPY_ARRAY;
}

static struct view numpy_view(struct job *job, uintptr_t object)
{
    struct cpython_array array = cpython_read_array(&job->python, object);
    if (!is_numpy_array(job, array.base))
        return (struct view){0};
    return view_of(array.base, cpython_read_array(&job->python, array.base).bytes, array.bytes);
}

/* In words. A TensorImpl has its rank, room for five sizes and five strides, an offset, the number of
 * elements and their type. A StorageImpl has its size after the four words of its pointer. */
enum { INLINE_RANK = 5, HIGHEST_RANK = 64, RANK_TO_COUNT = 12, TENSOR_WORDS = 32, POINTER_TO_SIZE = 4 };

static bool has_its_product(struct job *job, const uintptr_t *rank)
{
    if (!*rank || *rank > HIGHEST_RANK || !rank[RANK_TO_COUNT])
        return false;
    uintptr_t product = 1;
    for (size_t i = 0; i < *rank; i++)
        product *= *rank > INLINE_RANK ? memory_word(job->memory, rank[1] + i * WORD) : rank[1 + i];
    return product == rank[RANK_TO_COUNT];
}

/* The fields before the rank differ between versions, so it is known by the sizes that follow it. NULL if
 * there is no such place. */
static const uintptr_t *find_rank(struct job *job, const uintptr_t *first, const uintptr_t *end)
{
    for (const uintptr_t *rank = first; rank < end; rank++)
        if (has_its_product(job, rank))
            return rank;
    for (const uintptr_t *rank = end; rank-- > first;)
        if (!*rank && rank[RANK_TO_COUNT] == 1)
            return rank;
    return NULL;
}

static struct view torch_view(struct job *job, uintptr_t tensor)
{
    /* By c10::ScalarType. The later types are mostly smaller than the largest, which errs towards no view. */
    static const uint8_t element_sizes[] = {1, 1, 2, 4, 8, 2, 4, 8, 4, 8, 16, 1, 1, 1, 4, 2};
    enum { FIRST_FIELD = 2, MOST_BEFORE_RANK = 8, LARGEST_ELEMENT = 8 };
    uintptr_t words[TENSOR_WORDS];
    if (!memory_read(job->memory, tensor, words, sizeof words))
        return (struct view){0};
    /* Both classes begin with reference counts, which take one word or two. */
    size_t first = FIRST_FIELD + !strstr(class_at(job, words[FIRST_FIELD]), "StorageImpl");
    const uintptr_t *rank = find_rank(job, words + first + 1, words + first + MOST_BEFORE_RANK);
    if (!rank || !strstr(class_at(job, words[first]), "StorageImpl"))
        return (struct view){0};
    uint16_t type = (uint16_t)rank[RANK_TO_COUNT + 1];
    return view_of(words[first],
                   (double)memory_word(job->memory, words[first] + (first + POINTER_TO_SIZE) * WORD),
                   (double)rank[RANK_TO_COUNT] *
                       (type < G_N_ELEMENTS(element_sizes) ? element_sizes[type] : LARGEST_ELEMENT));
}

/* The bytes that one row takes in an array's second buffer, which has its values or their offsets. */
static double arrow_row_size(const char *type)
{
    static const struct {
        const char *pattern;
        double size;
    } types[] = {{"arrow::BooleanType", 0.125}, {"arrow::*Int8Type", 1},  {"arrow::*Int16Type", 2},
                 {"arrow::HalfFloatType", 2},   {"arrow::*32Type", 4},    {"arrow::FloatType", 4},
                 {"arrow::StringType", 4},      {"arrow::BinaryType", 4}, {"arrow::ListType", 4},
                 {"arrow::*64Type", 8},         {"arrow::DoubleType", 8}, {"arrow::TimestampType", 8},
                 {"arrow::DurationType", 8},    {"arrow::Large*Type", 8}};
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++)
        if (g_pattern_match_simple(types[i].pattern, type))
            return types[i].size;
    return -1;
}

static struct view arrow_view(struct job *job, uintptr_t array_data)
{
    struct {
        uintptr_t type[2];
        int64_t length, null_count, offset;
        uintptr_t buffers, buffers_end;
    } array;
    struct {
        uintptr_t vtable, flags, data;
        int64_t size;
    } values;
    const uintptr_t shared_pointer = 2 * (uintptr_t)WORD;
    if (!memory_read(job->memory, array_data, &array, sizeof array) ||
        array.buffers_end - array.buffers < 2 * shared_pointer ||
        !memory_read(job->memory, memory_word(job->memory, array.buffers + shared_pointer), &values,
                     sizeof values))
        return (struct view){0};
    return view_of(values.data, (double)values.size,
                   (double)array.length * arrow_row_size(class_at(job, array.type[0])));
}

struct view view_at(struct job *job, const struct node *node)
{
    if (node->kind == NODE_OBJECT && is_numpy_array(job, node->address))
        return numpy_view(job, node->address);
    const char *class = node->kind == NODE_NATIVE ? class_at(job, node->address) : "";
    if (strcmp(class, "c10::TensorImpl") == 0)
        return torch_view(job, node->address);
    if (strcmp(class, "arrow::ArrayData") == 0)
        return arrow_view(job, node->address + SHARED_COUNTS);
    /* An Array has its ArrayData after its virtual table, and may point straight at the values too. */
    if (g_str_has_prefix(class, "arrow::") && (g_str_has_suffix(class, "Array") || strstr(class, "Array<")))
        return arrow_view(job, memory_word(job->memory, node->address + SHARED_COUNTS + WORD));
    return (struct view){0};
}
