/*
 * The state lock covers the cache, but is not held while credentials are fetched. Threads that all find the
 * cache empty therefore each fetch their own, and none ever waits for another's network.
 */
#include "io/remote/auth/account.h"

#include "io/remote/auth/providers.h"
#include "io/remote/base/locks.h"

#include <string.h>

enum {
    REREAD_EVERY = 300,      /* other tools rewrite credentials files */
    LOOK_AGAIN_AFTER = 30,   /* looking for an absent metadata server takes seconds */
    PAUSE_AFTER_FAILURE = 5, /* between renewals, while the old credentials still serve */
    EARLY_RENEWAL_MS = 2000,
};

static struct entry {
    struct account account;
    uint64_t environment;
    time_t found_at, renew_at;
    bool refused;
} cache[PROVIDERS];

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
        return now + (account_is_anonymous(account) ? INT32_MAX : REREAD_EVERY);
    time_t half = (account->expires - now) / 2;
    return half > margin ? account->expires - margin : now + (half > 1 ? half : 1);
}

mleak_io_code account_get(enum provider provider, struct auth_context auth, struct account *account)
{
    struct entry *entry = &cache[provider];
    uint64_t environment = hash_variables(providers[provider].variables);
    time_t now = time(NULL);

    state_lock();
    bool known = entry->account.serial && entry->environment == environment;
    bool usable = known && !entry->refused && (!entry->account.expires || now < entry->account.expires);
    bool fresh = known && !entry->refused && now < entry->renew_at;
    auth.metadata_known = known && entry->account.from_metadata;
    if (fresh)
        *account = entry->account;
    else if (usable)
        entry->renew_at = now + PAUSE_AFTER_FAILURE; /* so the other threads carry on meanwhile */
    if (usable && entry->account.expires && entry->renew_at > entry->account.expires)
        entry->renew_at = entry->account.expires;
    state_unlock();
    if (fresh)
        return MLEAK_IO_OK;

    if (usable && auth.retry_policy.give_up_ms > EARLY_RENEWAL_MS)
        auth.retry_policy.give_up_ms = EARLY_RENEWAL_MS;
    memset(account, 0, sizeof *account);
    mleak_io_code code = providers[provider].find_account(&auth, account);

    state_lock();
    if (code == MLEAK_IO_OK) {
        now = time(NULL);
        account->serial = ++last_serial;
        account->endpoint_is_s3 = entry->environment == environment && entry->account.endpoint_is_s3;
        entry->account = *account;
        entry->environment = environment;
        entry->found_at = now;
        entry->renew_at = renewal_time(account, providers[provider].renewal_margin, now);
        entry->refused = false;
    } else if (usable && code != MLEAK_IO_CANCELLED && entry->environment == environment) {
        *account = entry->account;
        code = MLEAK_IO_OK;
    }
    state_unlock();
    return code;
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
