#include "io/remote/store/pages.h"

#include "io/remote/base/xml.h"

#include <stdlib.h>
#include <string.h>

#define ROOT "ListBucketResult"

struct reading {
    struct page *page;
    struct page_entry entry; /* the one whose element is open */
    bool is_encoded, is_whole;
};

void page_free(struct page *page)
{
    for (size_t i = 0; i < page->count; i++)
        free(page->entries[i].key);
    free(page->entries);
    text_free(&page->token);
    *page = (struct page){0};
}

static bool keep_entry(struct reading *reading)
{
    struct page *page = reading->page;
    if (!reading->entry.key)
        return false;
    if (page->count == page->capacity) {
        size_t capacity = page->capacity ? 2 * page->capacity : 16;
        struct page_entry *grown = realloc(page->entries, capacity * sizeof *grown);
        if (!grown)
            return false;
        page->entries = grown;
        page->capacity = capacity;
    }
    page->entries[page->count++] = reading->entry;
    reading->entry = (struct page_entry){0};
    return true;
}

static bool note_element(void *context, const char *path, const char *value)
{
    struct reading *reading = context;
    if (!has_prefix(path, ROOT "/"))
        return reading->is_whole = strcmp(path, ROOT) == 0;
    path += strlen(ROOT "/");
    if (strcmp(path, "Contents/Key") == 0 || strcmp(path, "CommonPrefixes/Prefix") == 0)
        return !reading->entry.key && (reading->entry.key = strdup(value));
    if (strcmp(path, "Contents/Size") == 0)
        return parse_decimal(value, &reading->entry.size);
    if (strcmp(path, "Contents") == 0 || strcmp(path, "CommonPrefixes") == 0)
        return keep_entry(reading);
    if (strcmp(path, "Contents/LastModified") == 0)
        parse_iso_time(value, &reading->entry.modified);
    else if (strcmp(path, "IsTruncated") == 0)
        reading->page->has_more = strcmp(value, "true") == 0;
    else if (strcmp(path, "NextContinuationToken") == 0)
        text_add(&reading->page->token, value);
    else if (strcmp(path, "EncodingType") == 0)
        reading->is_encoded = strcmp(value, "url") == 0;
    return true;
}

bool page_read(struct page *page, const struct text *body, const char *prefix)
{
    page_free(page);
    struct reading reading = {.page = page};
    bool good = xml_read(body, note_element, &reading) && reading.is_whole && !page->token.failed &&
                (!page->has_more || page->token.length);
    free(reading.entry.key);
    /* Only now, since EncodingType may come last. A stray key is refused because rmtree would remove it. */
    for (size_t i = 0; good && i < page->count; i++)
        good = (!reading.is_encoded || form_decode(page->entries[i].key)) &&
               has_prefix(page->entries[i].key, prefix);
    return good;
}
