#include "io/remote/store/list.h"

#include "io/remote/store/call.h"

#include <string.h>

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
