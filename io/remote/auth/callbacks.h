/* The program's credentials callbacks. */
#ifndef MLEAK_IO_REMOTE_CALLBACKS_H
#define MLEAK_IO_REMOTE_CALLBACKS_H

#include "io/remote/auth/account.h"

#include <mleak/io_credentials.h>

enum callback_role { CALLBACK_ONLY_SOURCE, CALLBACK_FALLBACK, CALLBACK_ROLES };

/* False if memory is short. */
bool callback_set(enum provider provider, enum callback_role role,
                  const struct mleak_io_credentials_callback *callback);

/* It differs after each callback_set. The state lock must be held. */
uint64_t callbacks_generation(enum provider provider);

/* Asks the callback that is the only source, if there is one. */
mleak_io_code callback_fetch(const struct auth_context *auth, bool *is_set, struct account *account);

/*
 * Hands the fallback a source that the library cannot use, which `format` describes. With no fallback it
 * fails, since to pass over the source would be to sign as someone else.
 */
__attribute__((format(printf, 5, 6))) mleak_io_code fallback_fetch(const struct auth_context *auth,
                                                                   struct account *account,
                                                                   const char *source, const char *origin,
                                                                   const char *format, ...);

#endif
