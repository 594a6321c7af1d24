/*
 * A request that stays open between calls, while its reply is taken a little at a time. Between calls it is
 * paused; see paused.h.
 */
#ifndef MLEAK_IO_REMOTE_STANDING_H
#define MLEAK_IO_REMOTE_STANDING_H

#include "io/remote/http/request.h"

struct standing;

/* NULL if there is no room for one more. `request` must last until `standing_close`. */
struct standing *standing_open(struct request *request);
void standing_close(struct standing *standing);

/* Runs the request until it is full or done. After that or a failure, only a full one may go on. */
mleak_io_code standing_continue(struct standing *standing, struct mleak_io_error *error);

#endif
