#include "heap/process/symbols.h"

#include "heap/process/rtti.h"
#include "heap/process/variables.h"

/* A large framework has tens of thousands of classes. Words that are no class are cheap to try again. */
enum { MOST_CLASSES = 1 << 17, MOST_CLASS_BYTES = 16 << 20, REFUSALS = 4093 };

struct native_names {
    struct memory *memory;
    GArray *images, *segments;
    GHashTable *variables; /* by image */
    GHashTable *classes;   /* by virtual table */
    size_t class_bytes;
    uintptr_t refused[REFUSALS];
};

static void close_variables(void *variables)
{
    variables_close(variables);
}

struct native_names *native_names_open(struct memory *memory)
{
    struct native_names *names = g_new0(struct native_names, 1);
    names->memory = memory;
    names->images = images_find(memory);
    names->segments = g_array_new(false, false, sizeof(struct data_segment));
    names->variables = g_hash_table_new_full(NULL, NULL, NULL, close_variables);
    names->classes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint i = 0; i < names->images->len; i++) {
        const struct image *image = &g_array_index(names->images, struct image, i);
        for (guint j = 0; j < image->data->len; j++) {
            struct range data = g_array_index(image->data, struct range, j);
            /* Callers read whole words from the start. */
            data.start = align_up(data.start, sizeof data.start);
            ranges_add(names->segments, &(struct data_segment){data.start, data.end, image->path});
        }
    }
    return names;
}

void native_names_close(struct native_names *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->classes);
    g_hash_table_unref(names->variables);
    g_array_unref(names->segments);
    g_array_unref(names->images);
    g_free(names);
}

const struct data_segment *native_data_segments(struct native_names *names, size_t *count)
{
    *count = names->segments->len;
    return (const struct data_segment *)names->segments->data;
}

bool native_variable_at(struct native_names *names, uintptr_t address, struct variable *variable)
{
    struct image *image = ranges_at(names->images, address);
    if (!image)
        return false;
    struct variables *variables = g_hash_table_lookup(names->variables, image);
    if (!variables) {
        variables = variables_open(image);
        g_hash_table_insert(names->variables, image, variables);
    }
    return variables_at(variables, address, variable);
}

const char *native_class_of(struct native_names *names, uintptr_t first_word)
{
    uintptr_t *refused = &names->refused[first_word % REFUSALS];
    if (*refused == first_word || first_word % sizeof first_word)
        return NULL;
    char *name = g_hash_table_lookup(names->classes, GSIZE_TO_POINTER(first_word));
    if (name || g_hash_table_size(names->classes) >= MOST_CLASSES || names->class_bytes >= MOST_CLASS_BYTES)
        return name;
    name = rtti_class_of(names->memory, names->images, first_word);
    if (name) {
        names->class_bytes += strlen(name);
        g_hash_table_insert(names->classes, GSIZE_TO_POINTER(first_word), name);
    } else {
        *refused = first_word;
    }
    return name;
}
