/* One request to a token server or a metadata server, and its answer. */
#ifndef MLEAK_IO_REMOTE_TOKEN_EXCHANGE_H
#define MLEAK_IO_REMOTE_TOKEN_EXCHANGE_H

#include "io/remote/auth/account.h"

struct token_exchange {
    const char *purpose, *method, *url;
    const char *header, *header_value; /* optional */
    const struct text *form;           /* optional */
    const char *secrets[2];            /* to keep out of messages */
    bool to_metadata;

    int status; /* 0 if there is no metadata server */
    struct text answer;
};

/*
 * Fails unless the status is 200. But a metadata server that has never given credentials may be absent or
 * refuse, since the machine may have none, or another provider's. Free `answer` in any case.
 */
mleak_io_code token_exchange_run(const struct auth_context *auth, struct token_exchange *exchange);

#endif
