/* All that differs between the stores, as one table. Other code reads a column, and never asks which store.
 */
#ifndef MLEAK_IO_REMOTE_PROVIDERS_H
#define MLEAK_IO_REMOTE_PROVIDERS_H

#include "io/remote/auth/account.h"

/* The extension headers of one XML API. A name is NULL where the API has no such header. */
struct dialect {
    const char *copy_source, *copy_source_if_match, *copy_source_range;
    const char *nonce;
    const char *if_absent, *if_absent_value;
    bool has_conditional_multipart; /* completing a multipart upload takes `if_absent` too */
    bool unpacks_gzip;              /* unless a request accepts gzip, and then whatever the range */
    const char *payer;              /* accepts the charges of a requester-pays bucket */
};

struct provider_traits {
    const char *scheme;
    const struct dialect *dialect;

    /* Adds "https://HOST" of the provider's own endpoint. True if the host names the bucket. */
    bool (*add_origin)(struct text *url, const char *bucket, const char *region, bool uses_fips);

    uint64_t largest_copy;     /* in one request */
    int64_t copy_allowance_ms; /* how long it may work on a copy of any size before it declines */

    /* Fills in a zeroed account. Finding no credentials is no failure. */
    mleak_io_code (*find_account)(const struct auth_context *auth, struct account *account);
    const char *const *variables; /* on which that depends, until NULL */
    time_t renewal_margin;        /* how long before they expire credentials are renewed */

    bool signs_with_keys; /* or else it takes a bearer token */
    bool has_regions;     /* a request must name the bucket's region, which a reply may correct */
    bool copies_parts;    /* a part of an upload can come from another object */
};

extern const struct provider_traits providers[PROVIDERS];

/* Also spoken by an S3 server that stands in for another provider's store. */
extern const struct dialect s3_dialect;

/* False if no provider has the scheme of that length. */
bool provider_of(const char *scheme, size_t length, enum provider *provider);

#endif
