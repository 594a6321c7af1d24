/* Decides what a store's reply means: success, a reason to try again, or which error. */
#include "io/remote/base/xml.h"
#include "io/remote/store/call.h"
#include "io/remote/store/complaint.h"

#include <string.h>

static const char *const transient_codes[] = {"InternalError",    "ServiceUnavailable",
                                              "SlowDown",         "RequestTimeout",
                                              "OperationAborted", "ConditionalRequestConflict",
                                              "BadDigest",        "XAmzContentSHA256Mismatch",
                                              "IncompleteBody",   NULL};
static const char *const credential_codes[] = {"ExpiredToken",          "InvalidToken",
                                               "TokenRefreshRequired",  "InvalidAccessKeyId",
                                               "SignatureDoesNotMatch", NULL};
static const char *const exhausted_codes[] = {"EntityTooLarge", "QuotaExceeded", NULL};

static bool is_among(const char *code, const char *const *codes)
{
    while (*codes && strcmp(*codes, code) != 0)
        codes++;
    return *codes;
}

static bool note_element(void *context, const char *path, const char *value)
{
    struct complaint *complaint = context;
    if (strcmp(path, "Error/Code") == 0 && consists_of(value, "._"))
        copy_string(complaint->code, sizeof complaint->code, value);
    else if (strcmp(path, "Error/Region") == 0)
        copy_string(complaint->region, sizeof complaint->region, value);
    else if (strcmp(path, "Error/Message") == 0 || strcmp(path, "Error/Details") == 0)
        text_format(&complaint->message, "%s%s", complaint->message.length ? " " : "", value);
    return has_prefix(path, "Error");
}

bool read_complaint(const struct text *body, struct complaint *complaint)
{
    *complaint = (struct complaint){0};
    return body->length && xml_read(body, note_element, complaint);
}

static mleak_io_code code_of(const struct call *call, const struct complaint *complaint)
{
    int status = call->request.reply.status;
    if (status_is_transient(status) || is_among(complaint->code, transient_codes))
        return MLEAK_IO_UNAVAILABLE;
    if (status == 401 || is_among(complaint->code, credential_codes))
        return MLEAK_IO_UNAUTHENTICATED;
    if (status == 507 || is_among(complaint->code, exhausted_codes))
        return MLEAK_IO_RESOURCE_EXHAUSTED;
    if (status == 403 || strcmp(complaint->code, "AccessDenied") == 0)
        return MLEAK_IO_PERMISSION_DENIED;
    if (status == 404 || has_prefix(complaint->code, "NoSuch"))
        return MLEAK_IO_NOT_FOUND;
    if (status == 412)
        return call->only_if_absent ? MLEAK_IO_ALREADY_EXISTS : MLEAK_IO_ABORTED;
    if (status == 405 || status == 501)
        return MLEAK_IO_UNIMPLEMENTED;
    if (status == 409 || status / 100 == 3)
        return MLEAK_IO_FAILED_PRECONDITION;
    return status == 400 ? MLEAK_IO_INVALID_ARGUMENT : MLEAK_IO_UNKNOWN;
}

static void describe(const struct call *call, struct complaint *complaint, mleak_io_code code,
                     struct mleak_io_error *error)
{
    int status = call->request.reply.status;
    if (complaint->message.data)
        account_redact(call->at->provider, complaint->message.data);
    const char *words = make_printable(&complaint->message), *advice = "";
    if (call->anonymous && (code == MLEAK_IO_PERMISSION_DENIED || code == MLEAK_IO_UNAUTHENTICATED))
        advice = " (no credentials were found, so none were sent)";
    else if (status / 100 == 3)
        advice = " (redirects are not followed; set the endpoint or the region)";
    /* In a tree, the path is the top's. */
    bool elsewhere = call->key[0] && strcmp(call->key, call->at->key) != 0 &&
                     strcmp(call->key, prefix_of(call->at).text) != 0;
    io_describe(error, code, call->request.path, "%.200s%sHTTP %d%s%s%s%.300s%s", elsewhere ? call->key : "",
                elsewhere ? ": " : "", status, complaint->code[0] ? " " : "", complaint->code,
                *words ? ": " : "", words, advice);
    if (error && (code == MLEAK_IO_NOT_FOUND || code == MLEAK_IO_ALREADY_EXISTS))
        error->system_error = code == MLEAK_IO_NOT_FOUND ? ENOENT : EEXIST;
    else if (error && code == MLEAK_IO_PERMISSION_DENIED)
        error->system_error = EACCES;
}

/* The reply names a region, never a host: the request goes only where we would have sent it ourselves. */
static bool follow_region(struct call *call, const struct complaint *complaint)
{
    const struct reply *reply = &call->request.reply;
    const char *region = reply->region[0] ? reply->region : complaint->region;
    if (call->at->provider != PROVIDER_AWS || call->changed_region ||
        (reply->status / 100 != 3 && reply->status != 400) || !consists_of(region, "-_") ||
        strcmp(region, call->region) == 0)
        return false;
    region_remember(call->at, region);
    return call->changed_region = true;
}

static bool renew_account(struct call *call, mleak_io_code code)
{
    if (call->renewed_account ||
        (code != MLEAK_IO_UNAUTHENTICATED && (code != MLEAK_IO_PERMISSION_DENIED || !call->anonymous)))
        return false;
    return call->renewed_account = account_refused(call->at->provider, call->account_serial);
}

static enum verdict judge_complaint(struct call *call, struct complaint *complaint,
                                    struct mleak_io_error *error)
{
    mleak_io_code code = code_of(call, complaint);
    if (follow_region(call, complaint) || renew_account(call, code))
        return VERDICT_AGAIN;
    describe(call, complaint, code, error);
    return code == MLEAK_IO_UNAVAILABLE ? VERDICT_RETRY : VERDICT_FAILED;
}

enum verdict call_judge_nonsense(struct call *call, const char *what, struct mleak_io_error *error)
{
    io_describe(error, MLEAK_IO_UNAVAILABLE, call->request.path, "HTTP %d, but %s",
                call->request.reply.status, what);
    return VERDICT_RETRY;
}

enum verdict call_judge(struct request *request, struct mleak_io_error *error)
{
    struct call *call = (struct call *)request;
    struct reply *reply = &request->reply;
    struct complaint complaint;
    /* A store that has already sent its 200 can report a failure only in the body. */
    bool failed = read_complaint(&reply->body, &complaint) || reply->status / 100 != 2;
    enum verdict verdict = failed ? judge_complaint(call, &complaint, error) : VERDICT_DONE;
    text_free(&complaint.message);
    if (failed)
        return verdict;
    if (call->answer_path &&
        !xml_find(&reply->body, call->answer_path, call->answer ? call->answer : reply->etag,
                  call->answer ? call->answer_size : sizeof reply->etag))
        return call_judge_nonsense(call, "the reply is not the result that was asked for", error);
    if (strcmp(request->method, "PUT") == 0 && !reply->etag[0])
        return call_judge_nonsense(call, "the reply has no ETag", error);
    return VERDICT_DONE;
}
