/* Where a provider's store is and who we are to it: found once, kept, and renewed before it expires. */
#ifndef MLEAK_IO_REMOTE_ACCOUNT_H
#define MLEAK_IO_REMOTE_ACCOUNT_H

#include "io/remote/http/request.h"

enum provider { PROVIDER_AWS, PROVIDER_GOOGLE, PROVIDERS };

enum { KEY_SIZE = 256, TOKEN_SIZE = 12288 + 1, ADDRESS_SIZE = 512 };

struct account {
    char endpoint[ADDRESS_SIZE]; /* with no final slash; empty for the provider's own */
    char region[REGION_SIZE];
    char certificates[ADDRESS_SIZE];
    char payer[KEY_SIZE]; /* the value of the dialect's payer header, or empty */
    char key_id[KEY_SIZE], secret[KEY_SIZE];
    char token[TOKEN_SIZE]; /* AWS's session token, or Google's bearer token */
    time_t expires;         /* 0 for never */
    bool uses_fips;         /* AWS's own endpoint is the one that is certified for FIPS 140 */
    bool endpoint_is_s3;    /* another provider's endpoint has answered as an S3 server */
    bool from_metadata;
    bool is_lasting; /* if they never expire, their source is not read again until they are refused */
    uint64_t serial; /* differs after each renewal */
};

/* On whose behalf credentials are looked for. */
struct auth_context {
    const char *path;
    struct retry_policy retry_policy;
    bool metadata_known; /* the metadata server has answered before, so its silence is a fault */
    bool is_cleanup;
    struct mleak_io_error *error;

    /* account_get sets these. */
    enum provider provider;
    const struct provider_traits *traits;
    int64_t timeout_ms; /* the whole of it, though an early renewal shortens `retry_policy` */
    bool was_refused;
};

static inline bool account_is_anonymous(const struct account *account)
{
    return !account->key_id[0] && !account->token[0];
}

/* The library lock must be held. */
mleak_io_code account_get(enum provider provider, struct auth_context auth, struct account *account);

/* The store has refused these credentials. True if the next account_get may have others. */
bool account_refused(enum provider provider, uint64_t serial);

/*
 * The endpoint has answered as an S3 server, which holds until the variables change. False for the
 * provider's own endpoint, which is never taken for one.
 */
bool account_note_s3_endpoint(enum provider provider, uint64_t serial);

/* Removes the provider's current secrets from words that a server has sent. */
void account_redact(enum provider provider, char *words);

/* For the table in providers.c. */
mleak_io_code aws_find_account(const struct auth_context *auth, struct account *account);
mleak_io_code google_find_account(const struct auth_context *auth, struct account *account);
extern const char *const aws_variables[], *const google_variables[];

#endif
