/* The state lock covers the table and each count of users. Callbacks run with no lock held. */
#include "io/remote/auth/callbacks.h"

#include "io/remote/auth/aws.h"
#include "io/remote/auth/providers.h"
#include "io/remote/base/locks.h"

#include <stdarg.h>
#include <string.h>

struct registration {
    struct mleak_io_credentials_callback callback;
    unsigned users; /* the table, and each fetch that is running */
};

static struct {
    struct registration *roles[CALLBACK_ROLES];
    uint64_t generation;
} table[PROVIDERS];

struct pending {
    struct mleak_io_credentials_request request;
    const struct provider_traits *traits;
    struct account *account;
    bool is_answered;
};

static void let_go(struct registration *registration)
{
    state_lock();
    bool is_last = registration && --registration->users == 0;
    state_unlock();
    if (!is_last)
        return;
    if (registration->callback.release)
        registration->callback.release(registration->callback.context);
    free(registration);
}

static struct registration *take(enum provider provider, enum callback_role role)
{
    state_lock();
    struct registration *registration = table[provider].roles[role];
    if (registration)
        registration->users++;
    state_unlock();
    return registration;
}

bool callback_set(enum provider provider, enum callback_role role,
                  const struct mleak_io_credentials_callback *callback)
{
    struct registration *registration = NULL;
    if (callback) {
        registration = malloc(sizeof *registration);
        if (!registration)
            return false;
        *registration = (struct registration){*callback, 1};
    }
    state_lock();
    struct registration *old = table[provider].roles[role];
    table[provider].roles[role] = registration;
    table[provider].generation++;
    state_unlock();
    let_go(old);
    return true;
}

uint64_t callbacks_generation(enum provider provider)
{
    return table[provider].generation;
}

/* Returns what is wrong with them, or NULL. */
static const char *copy_credentials(const struct mleak_io_credentials *given, bool signs_with_keys,
                                    struct account *account)
{
    if (!given || given->struct_size < sizeof *given)
        return "the credentials need their struct_size";
    if (given->expires < 0)
        return "the credentials expire before 1970";
    account->expires = (time_t)given->expires;
    account->token[0] = '\0';
    const char *token = given->token && *given->token ? given->token : NULL;
    if (signs_with_keys)
        return aws_set_keys(account, given->key_id, given->secret, token)
                   ? NULL
                   : "this store needs a key_id and a secret, each one word of under 256 bytes, and takes a "
                     "token of one word, up to 12 KiB";
    return !given->key_id && !given->secret && token && is_header_value(token) &&
                   copy_string(account->token, sizeof account->token, token)
               ? NULL
               : "this store needs a token of one word, up to 12 KiB, and takes no key_id or secret";
}

mleak_io_code mleak_io_give_credentials(struct mleak_io_credentials_request *request,
                                        const struct mleak_io_credentials *credentials)
{
    struct pending *pending = (struct pending *)request;
    const char *problem = copy_credentials(credentials, pending->traits->signs_with_keys, pending->account);
    pending->is_answered = !problem;
    snprintf(request->reason, sizeof request->reason, "%s", first_of(problem, ""));
    return problem ? MLEAK_IO_UNAUTHENTICATED : MLEAK_IO_OK;
}

/* Consumes the caller's use of `registration`. */
static mleak_io_code ask(const struct auth_context *auth, struct registration *registration,
                         struct pending *pending)
{
    struct mleak_io_credentials_request *request = &pending->request;
    const char *subject = first_of(request->description, "the credentials callback failed");
    pending->traits = auth->traits;
    request->struct_size = sizeof *request;
    request->scheme = auth->traits->scheme;
    request->was_refused = auth->was_refused;
    request->timeout_ms = auth->timeout_ms;

    unsigned entered = libraries_pause();
    mleak_io_code code = registration->callback.fetch(registration->callback.context, request);
    let_go(registration);
    libraries_resume(entered);
    if (code == MLEAK_IO_OK && pending->is_answered)
        return MLEAK_IO_OK;

    struct text reason = {0};
    text_append(&reason, request->reason, strnlen(request->reason, sizeof request->reason));
    if (!reason.length)
        text_add(&reason, code ? mleak_io_code_text(code) : "it gave no credentials");
    if (code == MLEAK_IO_OK || code > MLEAK_IO_UNAUTHENTICATED || code == MLEAK_IO_NOT_FOUND ||
        code == MLEAK_IO_ALREADY_EXISTS)
        code = MLEAK_IO_UNAUTHENTICATED; /* callers would take the last two for news of the path */
    io_describe(auth->error, code, auth->path, "%s: %s", subject, make_printable(&reason));
    text_free(&reason);
    return code;
}

mleak_io_code callback_fetch(const struct auth_context *auth, bool *is_set, struct account *account)
{
    struct registration *registration = take(auth->provider, CALLBACK_ONLY_SOURCE);
    *is_set = registration;
    return registration ? ask(auth, registration, &(struct pending){.account = account}) : MLEAK_IO_OK;
}

mleak_io_code fallback_fetch(const struct auth_context *auth, struct account *account, const char *source,
                             const char *origin, const char *format, ...)
{
    char description[ADDRESS_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(description, sizeof description, format, arguments);
    va_end(arguments);
    struct registration *registration = take(auth->provider, CALLBACK_FALLBACK);
    if (!registration)
        return REFUSE("%s, which libmleak_io cannot use by itself; see mleak_io_set_credentials",
                      description);
    struct pending pending = {.request = {.source = source, .origin = origin, .description = description},
                              .account = account};
    return ask(auth, registration, &pending);
}
