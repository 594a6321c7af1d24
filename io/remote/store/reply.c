/* Decides what a store's reply means: success, a reason to try again, or which error. */
#include "io/remote/base/xml.h"
#include "io/remote/store/call.h"
#include "io/remote/store/error_body.h"

#include <string.h>

static const char *const transient_codes[] = {"InternalError",    "ServiceUnavailable",
                                              "SlowDown",         "RequestTimeout",
                                              "OperationAborted", "ConditionalRequestConflict",
                                              "BadDigest",        "XAmzContentSHA256Mismatch",
                                              "IncompleteBody",   NULL};
static const char *const credential_codes[] = {"ExpiredToken",          "InvalidToken",
                                               "TokenRefreshRequired",  "InvalidAccessKeyId",
                                               "SignatureDoesNotMatch", NULL};
static const char *const missing_md5_codes[] = {"InvalidRequest", "MissingContentMD5", NULL};
static const char *const exhausted_codes[] = {"EntityTooLarge", "QuotaExceeded", NULL};

static bool is_among(const char *code, const char *const *codes)
{
    while (*codes && strcmp(*codes, code) != 0)
        codes++;
    return *codes;
}

static mleak_io_code code_of(const struct call *call, const struct error_body *error_body)
{
    int status = call->request.reply.status;
    if (status_is_transient(status) || is_among(error_body->code, transient_codes))
        return MLEAK_IO_UNAVAILABLE;
    if (status == 401 || is_among(error_body->code, credential_codes))
        return MLEAK_IO_UNAUTHENTICATED;
    if (status == 507 || is_among(error_body->code, exhausted_codes))
        return MLEAK_IO_RESOURCE_EXHAUSTED;
    if (status == 403 || strcmp(error_body->code, "AccessDenied") == 0)
        return MLEAK_IO_PERMISSION_DENIED;
    if (status == 404 || has_prefix(error_body->code, "NoSuch"))
        return MLEAK_IO_NOT_FOUND;
    if (status == 412)
        return call->only_if_absent ? MLEAK_IO_ALREADY_EXISTS : MLEAK_IO_ABORTED;
    if (status == 405 || status == 501)
        return MLEAK_IO_UNIMPLEMENTED;
    if (status == 409 || status / 100 == 3)
        return MLEAK_IO_FAILED_PRECONDITION;
    return status == 400 ? MLEAK_IO_INVALID_ARGUMENT : MLEAK_IO_UNKNOWN;
}

static void describe(const struct call *call, struct error_body *error_body, mleak_io_code code,
                     struct mleak_io_error *error)
{
    int status = call->request.reply.status;
    if (error_body->message.data)
        account_redact(call->at->provider, error_body->message.data);
    const char *words = make_printable(&error_body->message), *advice = "";
    if (call->anonymous && (code == MLEAK_IO_PERMISSION_DENIED || code == MLEAK_IO_UNAUTHENTICATED))
        advice = " (no credentials were found, so none were sent)";
    else if (strcmp(error_body->code, "UserProjectMissing") == 0)
        advice = " (set GCS_USER_PROJECT to the project that is to pay)";
    else if (status / 100 == 3)
        advice = " (redirects are not followed; set the endpoint or the region)";
    /* In a tree, the path is the top's. */
    bool elsewhere = call->key[0] && strcmp(call->key, call->at->key) != 0 &&
                     strcmp(call->key, prefix_of(call->at).text) != 0;
    io_describe(error, code, call->request.path, "%.200s%sHTTP %d%s%s%s%.300s%s", elsewhere ? call->key : "",
                elsewhere ? ": " : "", status, error_body->code[0] ? " " : "", error_body->code,
                *words ? ": " : "", words, advice);
    if (error && (code == MLEAK_IO_NOT_FOUND || code == MLEAK_IO_ALREADY_EXISTS))
        error->system_error = code == MLEAK_IO_NOT_FOUND ? ENOENT : EEXIST;
    else if (error && code == MLEAK_IO_PERMISSION_DENIED)
        error->system_error = EACCES;
}

/* The reply names a region, never a host: the request goes only where we would have sent it ourselves. */
static bool follow_region(struct call *call, const struct error_body *error_body)
{
    const struct reply *reply = &call->request.reply;
    const char *region = reply->region[0] ? reply->region : error_body->region;
    if (!providers[call->at->provider].has_regions || call->changed_region ||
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

/* A bucket with Object Lock takes an upload only with its MD5. No error code stands for that alone. */
static bool add_md5(struct call *call, const struct error_body *error_body)
{
    if (!call_is_upload(call) || call->md5[0] || call->request.reply.status != 400 ||
        !is_among(error_body->code, missing_md5_codes))
        return false;
    return call->needs_md5 = call->added_md5 = true;
}

static enum outcome handle_failure(struct call *call, struct error_body *error_body,
                                   struct mleak_io_error *error)
{
    mleak_io_code code = code_of(call, error_body);
    if (follow_region(call, error_body) || renew_account(call, code) || add_md5(call, error_body))
        return OUTCOME_RETRY_NOW;
    describe(call, error_body, code, error);
    return code == MLEAK_IO_UNAVAILABLE ? OUTCOME_RETRY_LATER : OUTCOME_FAILED;
}

enum outcome call_reject_reply(struct call *call, const char *what, struct mleak_io_error *error)
{
    io_describe(error, MLEAK_IO_UNAVAILABLE, call->request.path, "HTTP %d, but %s",
                call->request.reply.status, what);
    return OUTCOME_RETRY_LATER;
}

/* An S3 server that STORAGE_EMULATOR_HOST names would take Google's request to copy for an empty upload. */
void call_note_server(struct call *call)
{
    call->used_wrong_headers = call->dialect != &s3_dialect && call->request.reply.is_from_s3 &&
                               account_note_s3_endpoint(call->at->provider, call->account_serial);
}

enum outcome call_check_reply(struct request *request, struct mleak_io_error *error)
{
    struct call *call = (struct call *)request;
    struct reply *reply = &request->reply;
    call_note_server(call);
    struct error_body error_body;
    /* A store that has already sent its 200 can report a failure only in the body. */
    bool failed = error_body_parse(&reply->body, &error_body) || reply->status / 100 != 2;
    enum outcome outcome = failed ? handle_failure(call, &error_body, error) : OUTCOME_DONE;
    text_free(&error_body.message);
    if (failed)
        return outcome;
    if (call->answer_path &&
        !xml_find(&reply->body, call->answer_path, call->answer ? call->answer : reply->etag,
                  call->answer ? call->answer_size : sizeof reply->etag))
        return call_reject_reply(call, "the reply is not the result that was asked for", error);
    if (strcmp(request->method, "PUT") == 0 && !reply->etag[0])
        return call_reject_reply(call, "the reply has no ETag", error);
    if (call->added_md5)
        bucket_remember_md5(call->at);
    return OUTCOME_DONE;
}
