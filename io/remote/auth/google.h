/* The parts of finding a Google account that use neither files nor the network. */
#ifndef MLEAK_IO_REMOTE_GOOGLE_H
#define MLEAK_IO_REMOTE_GOOGLE_H

#include "io/remote/auth/sources.h"

/* What to send, and where, for an access token. */
struct grant {
    char url[ADDRESS_SIZE];
    struct text form;
    json_t *file;
    const char *other_type; /* within `file`, if it is of a type that we make no form for */
    const char *secrets[2]; /* within `file` or `form` */
};

/* `name` is the file's, for messages. Free the grant in any case. */
mleak_io_code google_read_grant(const struct auth_context *auth, const char *name, const struct text *content,
                                struct grant *grant);
void google_free_grant(struct grant *grant);

bool google_read_token(const struct text *answer, struct account *account);

mleak_io_code google_find_metadata_server(const struct auth_context *auth, char address[ADDRESS_SIZE]);

#endif
