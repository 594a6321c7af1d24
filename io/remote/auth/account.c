/*
 * The state lock covers the cache, but is not held while credentials are fetched. One thread fetches, since a
 * source may prompt the user or spend a one-time token. The others go on with the old credentials if those
 * still serve, and otherwise wait and share its result.
 */
#include "io/remote/auth/account.h"

#include "io/remote/auth/callbacks.h"
#include "io/remote/auth/providers.h"
#include "io/remote/auth/waiting.h"
#include "io/remote/base/clock.h"
#include "io/remote/base/locks.h"

#include <string.h>
#include <unistd.h>

enum {
    REREAD_EVERY = 300,      /* other tools rewrite credentials files */
    LOOK_AGAIN_AFTER = 30,   /* looking for an absent metadata server takes seconds */
    PAUSE_AFTER_FAILURE = 5, /* between renewals, while the old credentials still serve */
    EARLY_RENEWAL_MS = 2000,
    MOST_NESTED = 2, /* a signal handler or a finalizer may need credentials during a fetch */
};

static struct entry {
    struct account account;
    uint64_t environment;
    time_t found_at, renew_at;
    bool refused;
    pid_t fetching_in; /* or 0. After a fork, the parent's thread is not there to wait for */
    struct {
        uint64_t count, environment;
        struct mleak_io_error error;
    } failure;
} cache[PROVIDERS];

static _Thread_local unsigned nesting[PROVIDERS];

static uint64_t last_serial;

/* FNV-1a. A program that changes its variables gets the account that they now describe. */
static uint64_t hash_variables(const char *const *names)
{
    uint64_t hash = 0xcbf29ce484222325;
    for (; *names; names++) {
        const char *value = variable(*names);
        for (const char *c = value ? value : ""; *c; c++)
            hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
        hash *= 0x100000001b3;
    }
    return hash;
}

static time_t renewal_time(const struct account *account, time_t margin, time_t now)
{
    if (!account->expires)
        return now + (account_is_anonymous(account) || account->is_lasting ? INT32_MAX : REREAD_EVERY);
    time_t half = (account->expires - now) / 2;
    return half > margin ? account->expires - margin : now + (half > 1 ? half : 1);
}

/* One call of account_get. */
struct lookup {
    struct auth_context auth;
    struct entry *entry;
    uint64_t environment;
    bool is_usable; /* the cached credentials still serve */
    bool has_waited;
    uint64_t failures; /* the entry's count when the wait began */
};

enum step { STEP_DONE, STEP_FETCH, STEP_WAIT, STEP_SHARE_FAILURE };

static enum step choose_step(struct lookup *lookup, struct account *account)
{
    struct entry *entry = lookup->entry;
    time_t now = time(NULL);
    bool known = entry->account.serial && entry->environment == lookup->environment;
    lookup->auth.metadata_known = known && entry->account.from_metadata;
    lookup->auth.was_refused = known && entry->refused;
    lookup->is_usable = known && !entry->refused && (!entry->account.expires || now < entry->account.expires);
    bool is_fresh = known && !entry->refused && now < entry->renew_at;
    bool is_busy = !is_fresh && entry->fetching_in == getpid();
    if (is_fresh || (is_busy && lookup->is_usable)) {
        *account = entry->account;
        return STEP_DONE;
    }
    if (lookup->has_waited && entry->failure.count != lookup->failures &&
        entry->failure.environment == lookup->environment)
        return STEP_SHARE_FAILURE;
    if (is_busy && !nesting[lookup->auth.provider]) {
        lookup->has_waited = true;
        lookup->failures = entry->failure.count;
        return STEP_WAIT;
    }
    entry->fetching_in = getpid();
    return STEP_FETCH;
}

static void keep_account(const struct lookup *lookup, struct account *account)
{
    struct entry *entry = lookup->entry;
    account->serial = ++last_serial;
    account->endpoint_is_s3 = entry->environment == lookup->environment && entry->account.endpoint_is_s3;
    entry->account = *account;
    entry->environment = lookup->environment;
    entry->found_at = time(NULL);
    entry->renew_at = renewal_time(account, lookup->auth.traits->renewal_margin, entry->found_at);
    entry->refused = false;
}

/* False if the old credentials no longer serve. The attempt to renew them may have outlasted them. */
static bool postpone_renewal(const struct lookup *lookup, struct account *account)
{
    struct entry *entry = lookup->entry;
    time_t now = time(NULL), expires = entry->account.expires;
    if (!lookup->is_usable || entry->environment != lookup->environment || (expires && now >= expires))
        return false;
    entry->renew_at = expires && expires < now + PAUSE_AFTER_FAILURE ? expires : now + PAUSE_AFTER_FAILURE;
    *account = entry->account;
    return true;
}

static void keep_failure(const struct lookup *lookup, struct mleak_io_error *error)
{
    struct entry *entry = lookup->entry;
    redact(error->message, entry->account.token);
    redact(error->message, entry->account.secret);
    entry->failure.count++;
    entry->failure.environment = lookup->environment;
    entry->failure.error = *error;
}

/* The sources are given an empty path, so that each thread can put its own before the reason. */
static mleak_io_code report(const struct auth_context *auth, const struct mleak_io_error *error)
{
    io_describe(auth->error, error->code, auth->path, "%s", error->message + strspn(error->message, "; "));
    if (auth->error)
        auth->error->system_error = error->system_error;
    return error->code;
}

static mleak_io_code fetch(const struct lookup *lookup, struct account *account)
{
    struct mleak_io_error error;
    struct auth_context auth = lookup->auth;
    auth.path = "";
    auth.error = &error;
    if (lookup->is_usable && auth.retry_policy.give_up_ms > EARLY_RENEWAL_MS)
        auth.retry_policy.give_up_ms = EARLY_RENEWAL_MS;
    memset(account, 0, sizeof *account);
    mleak_io_code code;
    if (++nesting[auth.provider] > MOST_NESTED)
        code =
            io_fail(&error, MLEAK_IO_FAILED_PRECONDITION, "",
                    "the credentials callback for %s:// cannot itself use such a path", auth.traits->scheme);
    else
        code = auth.traits->find_account(&auth, account);

    state_lock();
    if (--nesting[auth.provider] == 0)
        lookup->entry->fetching_in = 0;
    if (code == MLEAK_IO_OK)
        keep_account(lookup, account);
    else if (code != MLEAK_IO_CANCELLED && postpone_renewal(lookup, account))
        code = MLEAK_IO_OK;
    else if (code != MLEAK_IO_CANCELLED)
        keep_failure(lookup, &error);
    state_unlock();
    return code == MLEAK_IO_OK ? code : report(&lookup->auth, &error);
}

mleak_io_code account_get(enum provider provider, struct auth_context auth, struct account *account)
{
    auth.provider = provider;
    auth.traits = &providers[provider];
    auth.timeout_ms = auth.retry_policy.give_up_ms;
    struct lookup lookup = {.auth = auth, .entry = &cache[provider]};
    uint64_t variables = hash_variables(auth.traits->variables);
    for (int64_t began = now_ms();;) {
        state_lock();
        lookup.environment = variables + callbacks_generation(provider);
        enum step step = choose_step(&lookup, account);
        mleak_io_code code =
            step == STEP_SHARE_FAILURE ? report(&auth, &lookup.entry->failure.error) : MLEAK_IO_OK;
        state_unlock();
        if (step != STEP_WAIT)
            return step == STEP_FETCH ? fetch(&lookup, account) : code;
        IO_TRY(wait_briefly(&auth, began, "another thread to get credentials"));
    }
}

bool account_refused(enum provider provider, uint64_t serial)
{
    struct entry *entry = &cache[provider];
    state_lock();
    bool renewed = entry->account.serial != serial;
    bool worth_it =
        !account_is_anonymous(&entry->account) || time(NULL) >= entry->found_at + LOOK_AGAIN_AFTER;
    entry->refused |= !renewed && worth_it;
    state_unlock();
    return renewed || worth_it;
}

bool account_note_s3_endpoint(enum provider provider, uint64_t serial)
{
    struct account *account = &cache[provider].account;
    state_lock();
    account->endpoint_is_s3 |= account->serial == serial && account->endpoint[0];
    bool is_s3 = account->endpoint_is_s3;
    state_unlock();
    return is_s3;
}

void account_redact(enum provider provider, char *words)
{
    state_lock();
    redact(words, cache[provider].account.token);
    redact(words, cache[provider].account.secret);
    state_unlock();
}
