#include "io/remote/store/pages.h"

#include "io/remote/base/xml.h"
#include "io/remote/store/call.h"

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
    if (strcmp(path, "IsTruncated") == 0)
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

struct listing {
    struct call call;
    struct page *page;
    const char *prefix, *token;
};

static enum outcome check_reply(struct request *request, struct mleak_io_error *error)
{
    struct listing *listing = (struct listing *)request;
    struct page *page = listing->page;
    enum outcome outcome = call_check_reply(request, error);
    if (outcome != OUTCOME_DONE)
        return outcome;
    if (!page_read(page, &request->reply.body, listing->prefix))
        return call_reject_reply(&listing->call, "the listing cannot be read", error);
    if (page->has_more && strcmp(page->token.data, listing->token) == 0)
        return call_reject_reply(&listing->call, "the listing does not advance", error);
    return OUTCOME_DONE;
}

mleak_io_code page_next(struct page *page, const struct location *at, const char *prefix, enum depth depth,
                        struct mleak_io_error *error)
{
    struct text token = page->token, query = {0};
    page->token = (struct text){0};
    if (token.length) {
        text_add(&query, "continuation-token=");
        text_add_encoded(&query, token.data, "");
        text_add(&query, "&");
    }
    /* Keys come encoded because XML cannot carry every character. */
    text_format(&query,
                "%sencoding-type=url&list-type=2&%sprefix=", depth == LIST_ALL ? "" : "delimiter=%2F&",
                depth == LIST_ONE ? "max-keys=2&" : "");
    text_add_encoded(&query, prefix, "");

    struct listing listing = {.page = page, .prefix = prefix, .token = text_string(&token)};
    call_init(&listing.call, at, "", "GET");
    listing.call.query = query.data;
    listing.call.request.check_reply = check_reply;
    mleak_io_code code =
        query.failed ? io_fail_memory(error, at->path) : requests_run(&listing.call.request, error);
    text_free(&token);
    text_free(&query);
    return code;
}
