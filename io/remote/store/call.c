/* Turns a call into a URL and signed headers. */
#include "io/remote/store/call.h"

#include "io/remote/auth/aws.h"

#include <inttypes.h>
#include <string.h>

enum { MOST_HEADERS = 20, SLOWEST_COPY_BYTES_PER_MS = 20000 };

struct headers {
    struct header list[MOST_HEADERS];
    size_t count;
};

void call_init(struct call *call, const struct location *at, const char *key, const char *method)
{
    *call = (struct call){.at = at, .key = key, .query = ""};
    call->request = (struct request){.method = method,
                                     .path = at->path,
                                     .bucket = at->bucket,
                                     .key = key ? key : "",
                                     .retry_policy = at->retry_policy,
                                     .prepare = call_prepare,
                                     .check_reply = call_check_reply};
}

void set_range(char range[RANGE_SIZE], uint64_t offset, uint64_t length)
{
    snprintf(range, RANGE_SIZE, "bytes=%" PRIu64 "-%" PRIu64, offset, offset + length - 1);
}

int64_t processing_time_for(uint64_t bytes)
{
    return (int64_t)(bytes / SLOWEST_COPY_BYTES_PER_MS);
}

static void add(struct headers *headers, const char *name, const char *value)
{
    if (name && value && *value)
        headers->list[headers->count++] = (struct header){name, value};
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct header *)a)->name, ((const struct header *)b)->name);
}

static void add_extension_headers(struct headers *headers, const struct call *call, const char *source)
{
    const struct dialect *dialect = call->dialect;
    add(headers, dialect->copy_source, source);
    add(headers, dialect->copy_source_if_match, call->source.etag);
    add(headers, dialect->copy_source_range, call->source.range);
    add(headers, dialect->nonce, call->nonce);
    if (call->only_if_absent && (!*call->query || dialect->has_conditional_multipart))
        add(headers, dialect->if_absent, dialect->if_absent_value);
    if (dialect->unpacks_gzip && (call->range[0] || strcmp(call->request.method, "HEAD") == 0))
        add(headers, "accept-encoding", "gzip");
}

/*
 * The store checks either digest, so a payload that was damaged on its way is refused and sent again. MD5 is
 * the slower, and FIPS mode forbids it, so a signed request has it only where the store insists.
 */
static bool add_digests(struct headers *headers, struct call *call, bool is_signed)
{
    const struct payload *payload = &call->request.payload;
    bool wants_md5 = call->needs_md5 || (!is_signed && payload->length) ||
                     (call_is_upload(call) && bucket_needs_md5(call->at));
    if ((wants_md5 && !call->md5[0] && !md5_in_base64(payload, call->md5)) ||
        (is_signed && !call->sha256[0] && !sha256_in_hex(payload, call->sha256)))
        return false;
    add(headers, "content-md5", call->md5);
    add(headers, "x-amz-content-sha256", is_signed ? call->sha256 : NULL);
    return true;
}

static bool add_signature(struct headers *headers, const struct call *call, const struct account *account,
                          const char *path, struct outgoing *outgoing)
{
    char now[32];
    struct tm parts;
    strftime(now, sizeof now, "%Y%m%dT%H%M%SZ", gmtime_r(&(time_t){time(NULL)}, &parts));
    struct headers all = *headers;
    add(&all, "x-amz-date", now);
    add(&all, "x-amz-security-token", account->token);
    qsort(all.list, all.count, sizeof *all.list, by_name);
    struct canonical_request message = {call->request.method, path, call->query, all.list, all.count,
                                        call->sha256,         now,  call->region};
    struct text authorization = {0};
    bool good = aws_sign(account, &message, &authorization);
    outgoing_header(outgoing, "x-amz-date", now);
    if (account->token[0])
        outgoing_header(outgoing, "x-amz-security-token", account->token);
    outgoing_header(outgoing, "authorization", text_string(&authorization));
    text_free(&authorization);
    return good;
}

static bool address(struct call *call, const struct account *account, const char *source,
                    struct outgoing *outgoing)
{
    size_t host_start, path_start;
    add_url(&outgoing->url, call->at, call->key, account->endpoint, call->region, account->uses_fips,
            &host_start, &path_start);
    if (outgoing->url.failed)
        return false;
    char host[ADDRESS_SIZE];
    snprintf(host, sizeof host, "%.*s", (int)(path_start - host_start), outgoing->url.data + host_start);

    struct headers headers = {0};
    add(&headers, "host", host);
    add(&headers, "range", call->range);
    add(&headers, "if-match", call->if_match);
    add(&headers, providers[call->at->provider].dialect->payer, account->payer);
    add_extension_headers(&headers, call, source);
    bool is_signed = account->key_id[0];
    if (!add_digests(&headers, call, is_signed) ||
        (is_signed && !add_signature(&headers, call, account, outgoing->url.data + path_start, outgoing)))
        return false;
    if (!is_signed && account->token[0]) {
        text_format(&outgoing->headers, "authorization: Bearer %s", account->token);
        text_append(&outgoing->headers, "", 1);
    }
    for (size_t i = 0; i < headers.count; i++)
        outgoing_header(outgoing, headers.list[i].name, headers.list[i].value);
    if (*call->query)
        text_format(&outgoing->url, "?%s", call->query);
    if (account->certificates[0])
        text_add(&outgoing->certificates, account->certificates);
    return true;
}

mleak_io_code call_prepare(struct request *request, struct outgoing *outgoing, struct mleak_io_error *error)
{
    struct call *call = (struct call *)request;
    struct auth_context auth = {.path = request->path,
                                .retry_policy = request->retry_policy,
                                .is_cleanup = request->is_cleanup,
                                .error = error};
    /* Too large for the stack of a small thread. */
    struct account *account = malloc(sizeof *account);
    if (!account)
        return io_fail_memory(error, request->path);
    struct text source = {0};
    if (call->source.at) {
        text_format(&source, "/%s/", call->source.at->bucket);
        text_add_encoded(&source, call->source.key, "/");
    }
    mleak_io_code code = account_get(call->at->provider, auth, account);
    if (code == MLEAK_IO_OK) {
        call->account_serial = account->serial;
        call->dialect = account->endpoint_is_s3 ? &s3_dialect : providers[call->at->provider].dialect;
        call->anonymous = account_is_anonymous(account);
        copy_string(call->region, sizeof call->region, account->region);
        region_recall(call->at, call->region);
        if (source.failed || !address(call, account, source.data, outgoing))
            code = io_fail(error, MLEAK_IO_RESOURCE_EXHAUSTED, request->path,
                           "cannot hash and sign the request; memory may be short");
    }
    text_free(&source);
    free(account);
    return code;
}
