/* The entry points of io_credentials.h that take a scheme or a path. */
#include "io/base/path.h"
#include "io/remote/auth/callbacks.h"
#include "io/remote/base/locks.h"
#include "io/remote/http/forks.h"
#include "io/remote/store/location.h"

#include <stdlib.h>
#include <string.h>

static mleak_io_code set(const char *scheme, enum callback_role role,
                         const struct mleak_io_credentials_callback *callback, struct mleak_io_error *error)
{
    enum provider provider;
    if (!scheme || !provider_of(scheme, strlen(scheme), &provider))
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, first_of(scheme, "NULL"),
                       "only the schemes 's3' and 'gs' take credentials");
    if (callback && (callback->struct_size < sizeof *callback || !callback->fetch))
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, scheme,
                       "a credentials callback needs its struct_size and a fetch function");
    guard_forks();
    return callback_set(provider, role, callback) ? MLEAK_IO_OK : io_fail_memory(error, scheme);
}

mleak_io_code mleak_io_set_credentials(const char *scheme,
                                       const struct mleak_io_credentials_callback *callback,
                                       struct mleak_io_error *error)
{
    return set(scheme, CALLBACK_ONLY_SOURCE, callback, error);
}

mleak_io_code mleak_io_set_fallback_credentials(const char *scheme,
                                                const struct mleak_io_credentials_callback *callback,
                                                struct mleak_io_error *error)
{
    return set(scheme, CALLBACK_FALLBACK, callback, error);
}

mleak_io_code mleak_io_load_credentials(const char *path, struct mleak_io_error *error)
{
    struct location at;
    size_t length = scheme_length(path);
    if (!length || !provider_of(path, length - SEPARATOR_LENGTH, &at.provider))
        return MLEAK_IO_OK;
    IO_TRY(locate(path, &at, error));
    struct account *account = malloc(sizeof *account);
    if (!account)
        return io_fail_memory(error, path);
    struct auth_context auth = {.path = path, .retry_policy = at.retry_policy, .error = error};
    libraries_enter();
    mleak_io_code code = account_get(at.provider, auth, account);
    libraries_leave();
    free(account);
    return code;
}
