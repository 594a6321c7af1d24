/*
 * A request that stays open between calls, while its reply is taken a little at a time. Between calls it is
 * paused; see paused.h.
 */
#ifndef MLEAK_IO_REMOTE_STREAMING_H
#define MLEAK_IO_REMOTE_STREAMING_H

#include "io/remote/http/request.h"

struct streaming_request;

/* NULL if there is no room for one more. `request` must last until `streaming_close`. */
struct streaming_request *streaming_open(struct request *request);
void streaming_close(struct streaming_request *streaming);

/* Runs the request until it is full or done. After that or a failure, only a full one may go on. */
mleak_io_code streaming_resume(struct streaming_request *streaming, struct mleak_io_error *error);

#endif
