/* Waiting for credentials that another thread or another program is getting. */
#ifndef MLEAK_IO_REMOTE_WAITING_H
#define MLEAK_IO_REMOTE_WAITING_H

#include "io/remote/auth/account.h"

/* Sleeps for a moment. Fails on Ctrl-C, and once the timeout has passed since `began_ms`. */
mleak_io_code wait_briefly(const struct auth_context *auth, int64_t began_ms, const char *for_what);

#endif
