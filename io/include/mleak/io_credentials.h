/*
 * Credentials for s3:// and gs:// that come from the program. The library keeps what a callback gives it, and
 * asks again shortly before that expires, or when the store refuses it.
 *
 *     static mleak_io_code fetch(void *vault, struct mleak_io_credentials_request *request)
 *     {
 *         struct mleak_io_credentials credentials = {sizeof credentials, .token = ..., .expires = ...};
 *         return mleak_io_give_credentials(request, &credentials);
 *     }
 *
 *     struct mleak_io_credentials_callback callback = {sizeof callback, .context = vault, .fetch = fetch};
 *     mleak_io_set_credentials("gs", &callback, &error);
 *
 * Later releases may add fields at the end of each struct, so set `struct_size` and zero what you do not use.
 */
#ifndef MLEAK_IO_CREDENTIALS_H
#define MLEAK_IO_CREDENTIALS_H

#include <mleak/io.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

struct mleak_io_credentials {
    uint32_t struct_size;
    const char *key_id, *secret; /* s3:// needs both, and gs:// takes neither */
    const char *token;           /* the bearer token for gs://; the session token or NULL for s3:// */
    int64_t expires;             /* in seconds since 1970. With 0, the callback is asked every 5 minutes */
};

/* The library's own. It and its strings last until `fetch` returns. */
struct mleak_io_credentials_request {
    uint32_t struct_size;
    const char *scheme;
    bool was_refused;   /* the store has refused the last credentials, so do not answer from a cache */
    int64_t timeout_ms; /* MLEAK_REMOTE_TIMEOUT. Other threads wait so long for this call */

    /* These three are NULL, except for a fallback. */
    const char *source;      /* the profile's key, the variable, "boto_file", or the type of Google's file */
    const char *origin;      /* the name of the AWS profile in use, or the path of Google's file */
    const char *description; /* for messages: "the AWS profile 'work' has role_arn" */

    char reason[640]; /* `fetch` says here why it has failed */
};

struct mleak_io_credentials_callback {
    uint32_t struct_size;
    void *context;
    /*
     * Calls mleak_io_give_credentials and returns its result, or else returns the code with which the
     * caller's operation is to fail. Until the old credentials expire, only CANCELLED makes it fail.
     *
     * It runs on a thread that needs credentials, on one at a time for each scheme, with no lock of the
     * library held. It may block, fork, and use the library for other schemes. A forked process keeps the
     * callback.
     */
    mleak_io_code (*fetch)(void *context, struct mleak_io_credentials_request *request);
    /* Optional. Called once, on any thread, when the callback has been replaced and no `fetch` is running. */
    void (*release)(void *context);
};

/*
 * Makes a copy of `callback` the only source of credentials for "s3" or "gs", from the next request on. NULL
 * brings the usual sources back. After a failure nothing has changed, and `release` is not called.
 */
mleak_io_code mleak_io_set_credentials(const char *scheme,
                                       const struct mleak_io_credentials_callback *callback,
                                       struct mleak_io_error *error);

/*
 * The same, but the callback is asked only when the first source that is present is one that the library
 * cannot use, such as web identity. That is otherwise an error. mleak.gfile sets this for both schemes.
 */
mleak_io_code mleak_io_set_fallback_credentials(const char *scheme,
                                                const struct mleak_io_credentials_callback *callback,
                                                struct mleak_io_error *error);

/* For use within `fetch`. Copies the strings, or fails and fills in the request's reason. */
mleak_io_code mleak_io_give_credentials(struct mleak_io_credentials_request *request,
                                        const struct mleak_io_credentials *credentials);

/*
 * Gets the credentials that a request for `path` would need now, without asking the store. Call it before a
 * callback stops working, as at exit. It does nothing for a path outside the object stores.
 */
mleak_io_code mleak_io_load_credentials(const char *path, struct mleak_io_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
