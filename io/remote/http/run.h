/* The steps of `requests_run`, for a request that outlasts a call. */
#ifndef MLEAK_IO_REMOTE_RUN_H
#define MLEAK_IO_REMOTE_RUN_H

#include "io/remote/http/retry.h"

enum { SLOT_MEMORY = 256 << 10 }; /* libcurl's and OpenSSL's buffers for one transfer */

struct run {
    struct session *session;
    struct request *waiting;
    struct slot slots[SLOTS];
    int slot_count;
    struct mleak_io_error error;
};

/* Until all requests are done, one has failed, or the first is full. */
mleak_io_code run_drive(struct run *run, const struct request *first);
mleak_io_code run_end_attempt(struct run *run, struct slot *slot, enum outcome outcome);

#endif
