#include "io/remote/store/list.h"

#include "io/remote/store/call.h"

#include <stdlib.h>
#include <string.h>

struct listing {
    struct call call;
    struct page *page;
    const char *prefix;
    struct text token, query;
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
    if (page->has_more && strcmp(page->token.data, text_string(&listing->token)) == 0)
        return call_reject_reply(&listing->call, "the listing does not advance", error);
    return OUTCOME_DONE;
}

static bool init_listing(struct listing *listing, const struct page_query *wanted)
{
    *listing = (struct listing){.page = wanted->page, .prefix = wanted->prefix, .token = wanted->page->token};
    wanted->page->token = (struct text){0};
    struct text *query = &listing->query;
    if (listing->token.length) {
        text_add(query, "continuation-token=");
        text_add_encoded(query, listing->token.data, "");
        text_add(query, "&");
    }
    /* Keys come encoded because XML cannot carry every character. */
    text_format(
        query, "%sencoding-type=url&list-type=2&%sprefix=", wanted->depth == LIST_ALL ? "" : "delimiter=%2F&",
        wanted->depth == LIST_ONE ? "max-keys=2&" : "");
    text_add_encoded(query, wanted->prefix, "");
    if (wanted->after && !listing->token.length) {
        text_add(query, "&start-after=");
        text_add_encoded(query, wanted->after, "");
    }
    call_init(&listing->call, wanted->at, "", "GET");
    listing->call.query = query->data;
    listing->call.request.check_reply = check_reply;
    return !query->failed && !listing->token.failed;
}

mleak_io_code pages_next(const struct page_query *queries, size_t count, struct request *alongside,
                         struct mleak_io_error *error)
{
    if (count == 0)
        return requests_run(alongside, error);
    struct listing *listings = malloc(count * sizeof *listings);
    if (!listings)
        return io_fail_memory(error, queries->at->path);
    bool good = true;
    for (size_t i = 0; i < count; i++) {
        good &= init_listing(&listings[i], &queries[i]);
        listings[i].call.request.next = i + 1 < count ? &listings[i + 1].call.request : alongside;
    }
    mleak_io_code code =
        good ? requests_run(&listings->call.request, error) : io_fail_memory(error, queries->at->path);
    for (size_t i = 0; i < count; i++) {
        text_free(&listings[i].token);
        text_free(&listings[i].query);
    }
    free(listings);
    return code;
}

mleak_io_code page_next(struct page *page, const struct location *at, const char *prefix, enum depth depth,
                        struct mleak_io_error *error)
{
    return pages_next(&(struct page_query){page, at, prefix, NULL, depth}, 1, NULL, error);
}
