#include "io/remote/auth/token_exchange.h"

#include "io/remote/auth/sources.h"

enum { PROBE_MS = 2000, PROBE_STALL_MS = 1000 };

struct token_request {
    struct request request;
    struct token_exchange *exchange;
};

static mleak_io_code prepare(struct request *request, struct outgoing *outgoing, struct mleak_io_error *error)
{
    (void)error;
    const struct token_exchange *exchange = ((struct token_request *)request)->exchange;
    text_add(&outgoing->url, exchange->url);
    outgoing->bypass_proxy = exchange->to_metadata;
    if (exchange->header)
        outgoing_header(outgoing, exchange->header, exchange->header_value);
    if (exchange->form)
        outgoing_header(outgoing, "Content-Type", "application/x-www-form-urlencoded");
    return MLEAK_IO_OK;
}

static void describe_refusal(struct request *request, mleak_io_code code, struct mleak_io_error *error)
{
    const struct token_exchange *exchange = ((struct token_request *)request)->exchange;
    json_t *body = json_parse(&request->reply.body, NULL);
    struct text words = {0};
    const char *parts[] = {json_text(body, "error"),
                           first_of(json_text(body, "error_description"), json_text(body, "message"))};
    for (size_t i = 0; i < 2; i++)
        if (parts[i])
            text_format(&words, ": %s", parts[i]);
    for (size_t i = 0; i < 2 && words.data; i++)
        redact(words.data, exchange->secrets[i]);
    io_describe(error, code, request->path, "%s: HTTP %d%.300s", exchange->purpose, request->reply.status,
                make_printable(&words));
    text_free(&words);
    lib.json_delete(body);
}

static enum outcome check_reply(struct request *request, struct mleak_io_error *error)
{
    struct token_exchange *exchange = ((struct token_request *)request)->exchange;
    int status = exchange->status = request->reply.status;
    bool transient = status_is_transient(status);
    if (status == 200 || (request->is_probe && !transient)) {
        exchange->answer = request->reply.body;
        request->reply.body = (struct text){0};
        return OUTCOME_DONE;
    }
    describe_refusal(request, transient ? MLEAK_IO_UNAVAILABLE : MLEAK_IO_UNAUTHENTICATED, error);
    return transient ? OUTCOME_RETRY_LATER : OUTCOME_FAILED;
}

mleak_io_code token_exchange_run(const struct auth_context *auth, struct token_exchange *exchange)
{
    bool is_probe = exchange->to_metadata && !auth->metadata_known;
    struct token_request token_request = {.exchange = exchange};
    token_request.request = (struct request){
        .method = exchange->method,
        .path = auth->path,
        .purpose = exchange->purpose,
        .retry_policy = is_probe ? (struct retry_policy){PROBE_MS, PROBE_STALL_MS} : auth->retry_policy,
        .is_probe = is_probe,
        .is_cleanup = auth->is_cleanup,
        .prepare = prepare,
        .check_reply = check_reply,
    };
    if (exchange->form && exchange->form->failed)
        return io_fail_memory(auth->error, auth->path);
    if (exchange->form)
        token_request.request.payload =
            (struct payload){.data = exchange->form->data, .length = exchange->form->length};
    mleak_io_code code = requests_run(&token_request.request, auth->error);
    if (!is_probe || (code != MLEAK_IO_UNAVAILABLE && code != MLEAK_IO_DEADLINE_EXCEEDED))
        return code;
    if (!token_request.request.answered)
        return MLEAK_IO_OK;
    /* It is there, but busy, as when every rank of a job starts at once. */
    token_request.request.retry_policy = auth->retry_policy;
    return requests_run(&token_request.request, auth->error);
}
