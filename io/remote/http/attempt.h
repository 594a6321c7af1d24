/* One try of one request, on one libcurl handle. */
#ifndef MLEAK_IO_REMOTE_ATTEMPT_H
#define MLEAK_IO_REMOTE_ATTEMPT_H

#include "io/remote/http/connections.h"
#include "io/remote/http/request.h"

struct attempt {
    struct request *request;
    CURL *easy; /* NULL unless it is in flight */
    struct curl_slist *headers;
    uint64_t sent, received;
    int64_t active_at; /* when a byte last moved */
    int pending_status, read_error;
    bool paused, stopped_early, too_long;
    char reason[CURL_ERROR_SIZE];
};

mleak_io_code attempt_start(struct attempt *attempt, struct session *session, int slot,
                            struct mleak_io_error *error);

/* Offers again what was left for later, if anything. A failure is for `attempt_outcome`. */
CURLcode attempt_resume(struct attempt *attempt);

/* What comes of an attempt that libcurl has ended with `result`. */
enum outcome attempt_outcome(struct attempt *attempt, CURLcode result, struct mleak_io_error *error);

/* Ends it, finished or not. */
void attempt_stop(struct attempt *attempt, struct session *session);

#endif
