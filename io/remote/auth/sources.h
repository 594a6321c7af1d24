/* What finding credentials takes, whoever the provider: small files, addresses and JSON. */
#ifndef MLEAK_IO_REMOTE_SOURCES_H
#define MLEAK_IO_REMOTE_SOURCES_H

#include "io/remote/auth/account.h"
#include "io/remote/base/libraries.h"

/* Both fail on behalf of the caller's `auth`: for who signs, and for where requests go. */
#define REFUSE(...) io_fail(auth->error, MLEAK_IO_UNAUTHENTICATED, auth->path, __VA_ARGS__)
#define REFUSE_SETTING(...) io_fail(auth->error, MLEAK_IO_INVALID_ARGUMENT, auth->path, __VA_ARGS__)

/* Reads a file as UTF-8 without a byte-order mark. With `missing`, its absence is no failure. */
mleak_io_code read_credentials_file(const struct auth_context *auth, const char *name, struct text *content,
                                    bool *missing);

/* Adds the user's home folder. False if there is none. */
bool add_home(struct text *path);

/* Checks an address that `origin` gave, and stores it with a scheme and without a final slash. */
mleak_io_code set_address(const struct auth_context *auth, char address[ADDRESS_SIZE], const char *value,
                          const char *origin);

json_t *json_parse(const struct text *text, int *bad_line);    /* release it with lib.json_delete */
const char *json_text(const json_t *object, const char *name); /* NULL if it is missing, empty or no string */

#endif
