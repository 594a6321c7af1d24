#include "reports/model/names.h"

static void source_free(struct source_file *source)
{
    g_hash_table_unref(source->lines);
    g_free(source);
}

struct names *names_new(void)
{
    struct names *names = g_new(struct names, 1);
    *names =
        (struct names){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref),
                       g_hash_table_new_full(g_str_hash, g_str_equal, g_free, (GDestroyNotify)source_free),
                       g_ptr_array_new_with_free_func(g_free), g_string_chunk_new(1 << 16)};
    return names;
}

void names_free(struct names *names)
{
    if (!names)
        return;
    g_hash_table_unref(names->locations);
    g_hash_table_unref(names->sources);
    g_ptr_array_unref(names->notes);
    g_string_chunk_free(names->strings);
    g_free(names);
}

struct source_file *names_add_source(struct names *names, const char *path, uint64_t modified_ns)
{
    struct source_file *source = g_new(struct source_file, 1);
    *source = (struct source_file){modified_ns, g_hash_table_new(NULL, NULL)};
    g_hash_table_insert(names->sources, g_strdup(path), source);
    return source;
}

bool is_same_line(const struct location *one, const struct location *other)
{
    if (!one || !other)
        return false;
    return one->path && other->path ? one->line == other->line && strcmp(one->path, other->path) == 0
                                    : one->frame == other->frame;
}

const char *last_part(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash && slash[1] ? slash + 1 : path;
}

char *library_stem(const char *path)
{
    const char *name = last_part(path);
    char *stem = g_strndup(name, strcspn(name, ".")), *dash = strrchr(stem, '-');
    if (dash && dash > stem && !dash[1 + strspn(dash + 1, "0123456789abcdef")])
        *dash = '\0';
    return stem;
}
