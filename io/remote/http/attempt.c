#include "io/remote/http/attempt.h"

#include "io/remote/base/clock.h"
#include "io/remote/http/certificates.h"

#include <stdio.h>
#include <string.h>

/* A page of 1,000 keys of the greatest length, all escaped, is under 4 MiB. */
enum { LONGEST_BODY = 8 << 20, LONGEST_HEADER = 512, BULK_BUFFER = 112 << 10 };

#define SET(option, value) lib.curl_easy_setopt(attempt->easy, option, value)

static size_t header_arrives(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct attempt *attempt = context;
    attempt->active_at = now_ms();
    char line[LONGEST_HEADER];
    if (size < sizeof line) {
        memcpy(line, data, size);
        line[size] = '\0';
        reply_read_header(&attempt->request->reply, &attempt->pending_status, line);
    }
    return size;
}

static size_t body_arrives(char *data, size_t one, size_t size, void *context)
{
    (void)one;
    struct attempt *attempt = context;
    struct request *request = attempt->request;
    attempt->active_at = now_ms();
    enum body_action action =
        request->receive ? request->receive(request, attempt->received, data, size) : BODY_COLLECT;
    attempt->paused = action == BODY_PAUSE;
    if (attempt->paused)
        return CURL_WRITEFUNC_PAUSE;
    attempt->received += size;
    attempt->stopped_early = action == BODY_STOP;
    attempt->too_long = action == BODY_COLLECT && request->reply.body.length + size >= LONGEST_BODY;
    if (attempt->stopped_early || attempt->too_long)
        return 0;
    if (action == BODY_COLLECT)
        text_append(&request->reply.body, data, size);
    return size;
}

static size_t body_is_wanted(char *to, size_t one, size_t room, void *context)
{
    (void)one;
    struct attempt *attempt = context;
    const struct payload *payload = &attempt->request->payload;
    size_t size = room < payload->length - attempt->sent ? room : (size_t)(payload->length - attempt->sent);
    if (!payload_read(payload, attempt->sent, to, size)) {
        attempt->read_error = errno;
        return CURL_READFUNC_ABORT;
    }
    attempt->sent += size;
    attempt->active_at = now_ms();
    return size;
}

/* libcurl starts over by itself when a pooled connection turns out to be dead. */
static int body_rewinds(void *context, curl_off_t offset, int origin)
{
    ((struct attempt *)context)->sent = (uint64_t)offset;
    return origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
}

static bool set_certificates(struct attempt *attempt, const struct text *of_the_store)
{
    const char *system = system_certificates();
    const char *chosen =
        of_the_store->length ? of_the_store->data : either_variable("CURL_CA_BUNDLE", "SSL_CERT_FILE");
    if (system && (SET(CURLOPT_CAINFO, system) != CURLE_OK || SET(CURLOPT_PROXY_CAINFO, system) != CURLE_OK))
        return false;
    return !chosen || SET(CURLOPT_CAINFO, chosen) == CURLE_OK;
}

static bool set_destination(struct attempt *attempt, struct outgoing *outgoing)
{
    outgoing_header(outgoing, "Expect", "");
    outgoing_header(outgoing, "User-Agent", "mleak");
    if (outgoing->url.failed || outgoing->headers.failed || outgoing->certificates.failed)
        return false;
    const struct text *headers = &outgoing->headers;
    for (size_t at = 0; at < headers->length; at += strlen(headers->data + at) + 1) {
        struct curl_slist *longer = lib.curl_slist_append(attempt->headers, headers->data + at);
        if (!longer)
            return false;
        attempt->headers = longer;
    }
    const char *url = text_string(&outgoing->url);
    bool direct = outgoing->bypass_proxy || url_is_loopback(url);
    return SET(CURLOPT_URL, url) == CURLE_OK && SET(CURLOPT_HTTPHEADER, attempt->headers) == CURLE_OK &&
           (!direct || SET(CURLOPT_PROXY, "") == CURLE_OK) &&
           set_certificates(attempt, &outgoing->certificates);
}

static bool set_transfer(struct attempt *attempt)
{
    const struct request *request = attempt->request;
    SET(CURLOPT_NOSIGNAL, 1L);
    SET(CURLOPT_PATH_AS_IS, 1L); /* ".." means nothing in a key */
    SET(CURLOPT_TCP_KEEPALIVE, 1L);
    SET(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    /* Stores limit the speed of each connection, so slots must not share one. */
    SET(CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    SET(CURLOPT_ERRORBUFFER, attempt->reason);
    SET(CURLOPT_HEADERFUNCTION, header_arrives);
    SET(CURLOPT_HEADERDATA, attempt);
    SET(CURLOPT_WRITEFUNCTION, body_arrives);
    SET(CURLOPT_WRITEDATA, attempt);
    if (request->is_large)
        SET(CURLOPT_BUFFERSIZE, (long)BULK_BUFFER);
    if (strcmp(request->method, "HEAD") == 0)
        SET(CURLOPT_NOBODY, 1L);
    if (strcmp(request->method, "PUT") == 0 || strcmp(request->method, "POST") == 0) {
        SET(CURLOPT_UPLOAD, 1L);
        SET(CURLOPT_INFILESIZE_LARGE, (curl_off_t)request->payload.length);
        SET(CURLOPT_READFUNCTION, body_is_wanted);
        SET(CURLOPT_READDATA, attempt);
        SET(CURLOPT_SEEKFUNCTION, body_rewinds);
        SET(CURLOPT_SEEKDATA, attempt);
    }
    return SET(CURLOPT_CUSTOMREQUEST, request->method) == CURLE_OK;
}

mleak_io_code attempt_start(struct attempt *attempt, struct session *session, int slot,
                            struct mleak_io_error *error)
{
    struct request *request = attempt->request;
    *attempt = (struct attempt){.request = request};
    request->reply = (struct reply){.total_size = UNKNOWN_SIZE};
    request->due = 0;
    struct outgoing outgoing = {0};
    mleak_io_code code = request->prepare(request, &outgoing, error);
    if (code == MLEAK_IO_OK) {
        attempt->easy = session_handle(session, slot);
        if (!attempt->easy || !set_destination(attempt, &outgoing) || !set_transfer(attempt) ||
            lib.curl_multi_add_handle(session->multi, attempt->easy) != CURLM_OK)
            code = io_fail_memory(error, request->path);
    }
    text_free(&outgoing.url);
    text_free(&outgoing.headers);
    text_free(&outgoing.certificates);
    attempt->active_at = now_ms();
    return code;
}

CURLcode attempt_resume(struct attempt *attempt)
{
    if (!attempt->easy || !attempt->paused)
        return CURLE_OK;
    attempt->paused = false;
    return lib.curl_easy_pause(attempt->easy, CURLPAUSE_CONT);
}

static bool is_permanent(const struct request *request, CURLcode result)
{
    switch (result) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_COULDNT_RESOLVE_HOST:
        return request->is_probe;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_UNSUPPORTED_PROTOCOL:
    case CURLE_URL_MALFORMAT:
    case CURLE_OUT_OF_MEMORY:
        return true;
    default:
        return false;
    }
}

enum outcome attempt_outcome(struct attempt *attempt, CURLcode result, struct mleak_io_error *error)
{
    struct request *request = attempt->request;
    int status = request->reply.status;
    request->answered |= status != 0;
    if (attempt->read_error || request->reply.body.failed) {
        io_fail_system(error, request->path, attempt->read_error ? attempt->read_error : ENOMEM);
        return OUTCOME_FAILED;
    }
    /* A server that refuses an upload may hang up without waiting for the rest of it. */
    bool refused = status >= 400 && attempt->sent < request->payload.length;
    if ((result == CURLE_OK && status >= 200) || attempt->stopped_early || refused)
        return request->check_reply(request, error);

    const char *reason = attempt->reason[0] ? attempt->reason : lib.curl_easy_strerror(result);
    if (attempt->too_long || result == CURLE_OK)
        reason = attempt->too_long ? "the reply is too long" : "the reply is cut short";
    const char *remedy = result == CURLE_SSL_CACERT_BADFILE
                             ? "; install ca-certificates, or set SSL_CERT_FILE to a file of certificates"
                             : "";
    io_describe(error, result == CURLE_OUT_OF_MEMORY ? MLEAK_IO_RESOURCE_EXHAUSTED : MLEAK_IO_UNAVAILABLE,
                request->path, "%s%s%s%s", request->purpose ? request->purpose : "",
                request->purpose ? ": " : "", reason, remedy);
    return is_permanent(request, result) ? OUTCOME_FAILED : OUTCOME_RETRY_LATER;
}

void attempt_stop(struct attempt *attempt, struct session *session)
{
    if (attempt->easy && !session->inherited) {
        lib.curl_multi_remove_handle(session->multi, attempt->easy);
        SET(CURLOPT_ERRORBUFFER, NULL);
    }
    lib.curl_slist_free_all(attempt->headers);
    attempt->easy = NULL;
    attempt->headers = NULL;
    text_free(&attempt->request->reply.body);
}
