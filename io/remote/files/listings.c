#include "io/remote/files/listings.h"

#include "io/base/path.h"
#include "io/remote/store/list.h"

#include <stdlib.h>
#include <string.h>

/* The keys that start with a directory and a prefix. */
struct source {
    struct location at;
    struct prefix start;
    size_t directory_length;
    struct page page;
};

static mleak_io_code open_source(struct source *source, const char *path, const char *prefix,
                                 struct mleak_io_error *error)
{
    source->page = (struct page){0};
    IO_TRY(locate(path, &source->at, error));
    source->start = prefix_of(&source->at);
    size_t length = source->directory_length = strlen(source->start.text);
    source->page.has_more = length + strlen(prefix) <= LONGEST_KEY;
    if (source->page.has_more)
        copy_string(source->start.text + length, sizeof source->start.text - length, prefix);
    return MLEAK_IO_OK;
}

int64_t in_nanoseconds(time_t modified)
{
    int64_t product;
    return modified <= 0 || __builtin_mul_overflow(modified, 1000000000, &product) ? 0 : product;
}

mleak_io_code visit_first_part(char *name, entry_visitor visit, void *context, struct mleak_io_error *error)
{
    char *end = strchrnul(name, '/'), ending = *end;
    if (!is_listable(name, (size_t)(end - name)))
        return MLEAK_IO_OK;
    *end = '\0';
    mleak_io_code code = visit(context, name, ending == '/', false, error);
    *end = ending;
    return code;
}

mleak_io_code object_list(const char *path, const char *prefix, entry_visitor visit, void *context,
                          struct mleak_io_error *error)
{
    struct source source;
    struct page *page = &source.page;
    IO_TRY(open_source(&source, path, prefix, error));
    bool exists = *prefix || !source.at.key[0];
    mleak_io_code code = MLEAK_IO_OK;
    while (code == MLEAK_IO_OK && page->has_more) {
        code = page_next(page, &source.at, source.start.text, LIST_CHILDREN, error);
        exists |= page->count > 0;
        for (size_t i = 0; code == MLEAK_IO_OK && i < page->count; i++)
            code = visit_first_part(page->entries[i].key + source.directory_length, visit, context, error);
    }
    page_free(page);
    return code != MLEAK_IO_OK || exists ? code : io_fail_system(error, path, ENOENT);
}

static mleak_io_code fetch_pages(const struct key_range *ranges, size_t count, struct source *sources,
                                 struct page_query *queries, struct mleak_io_error *error)
{
    size_t asked = 0;
    for (size_t i = 0; i < count; i++) {
        struct source *source = &sources[i];
        IO_TRY(open_source(source, ranges[i].directory, ranges[i].prefix, error));
        if (ranges[i].token)
            text_add(&source->page.token, ranges[i].token);
        if (source->page.has_more)
            queries[asked++] = (struct page_query){&source->page, &source->at, source->start.text, NULL,
                                                   ranges[i].recursive ? LIST_ALL : LIST_CHILDREN};
    }
    return pages_next(queries, asked, NULL, error);
}

static mleak_io_code visit_keys(struct key_range *range, size_t index, const struct source *source,
                                key_visitor visit, void *context, struct mleak_io_error *error)
{
    const struct page *page = &source->page;
    free(range->token);
    range->token = NULL;
    if (page->has_more && !(range->token = strdup(page->token.data)))
        return io_fail_memory(error, range->directory);
    for (size_t i = 0; i < page->count; i++) {
        const struct page_entry *entry = &page->entries[i];
        struct key key = {entry->key + source->directory_length, entry->size,
                          in_nanoseconds(entry->modified)};
        IO_TRY(visit(context, index, &key, error));
    }
    return MLEAK_IO_OK;
}

mleak_io_code object_list_keys(struct key_range *ranges, size_t count, key_visitor visit, void *context,
                               struct mleak_io_error *error)
{
    struct source *sources = calloc(count, sizeof *sources);
    struct page_query *queries = calloc(count, sizeof *queries);
    mleak_io_code code = sources && queries ? fetch_pages(ranges, count, sources, queries, error)
                                            : io_fail_memory(error, ranges->directory);
    for (size_t i = 0; sources && i < count; i++) {
        if (code == MLEAK_IO_OK)
            code = visit_keys(&ranges[i], i, &sources[i], visit, context, error);
        page_free(&sources[i].page);
    }
    free(sources);
    free(queries);
    return code;
}
