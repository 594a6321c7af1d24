/* One call of the XML API that S3 and Google Cloud Storage share. */
#ifndef MLEAK_IO_REMOTE_CALL_H
#define MLEAK_IO_REMOTE_CALL_H

#include "io/remote/auth/crypto.h"
#include "io/remote/store/location.h"

#include <string.h>

enum { RANGE_SIZE = 48 };

struct call {
    struct request request;
    const struct location *at;
    const char *key;
    const char *query; /* encoded and sorted, with a = after every name */
    char range[RANGE_SIZE];
    const char *if_match, *nonce;
    bool only_if_absent;
    bool needs_md5; /* the payload's Content-MD5 goes along even if the request is signed */
    struct {
        const struct location *at; /* if set, the call copies */
        const char *key, *etag;
        char range[RANGE_SIZE];
    } source;

    /* The element that a good reply has, and where its text goes: by default, into the reply's etag. */
    const char *answer_path;
    char *answer;
    size_t answer_size;

    /* Kept from one attempt to the next. */
    char sha256[DIGEST_TEXT_SIZE], md5[DIGEST_TEXT_SIZE], region[REGION_SIZE];
    uint64_t account_serial;
    const struct dialect *dialect;
    bool anonymous, renewed_account, changed_region, added_md5;
    bool used_wrong_headers; /* the latest reply came from an S3 server, which ignored Google's headers */
};

/* Sets the request's hooks to the next two, which a caller may wrap in its own. */
void call_init(struct call *call, const struct location *at, const char *key, const char *method);
mleak_io_code call_prepare(struct request *request, struct outgoing *outgoing, struct mleak_io_error *error);
enum outcome call_check_reply(struct request *request, struct mleak_io_error *error);

/* Whether its payload is an object, or a part of one. */
static inline bool call_is_upload(const struct call *call)
{
    return strcmp(call->request.method, "PUT") == 0 && !call->source.at;
}

/* Learns from a reply which headers the server takes. call_check_reply does this too. */
void call_note_server(struct call *call);

/* For a reply that claims success but is not what was asked for. */
enum outcome call_reject_reply(struct call *call, const char *what, struct mleak_io_error *error);

void set_range(char range[RANGE_SIZE], uint64_t offset, uint64_t length);

/* The time that a store may need to copy or join so many bytes. */
int64_t processing_time_for(uint64_t bytes);

#endif
