/* The sections of AWS's INI files. */
#ifndef MLEAK_IO_REMOTE_AWS_PROFILE_H
#define MLEAK_IO_REMOTE_AWS_PROFILE_H

#include <stdbool.h>

/* clang-format off */
#define PROFILE_KEYS(X) \
    X(aws_access_key_id) X(aws_secret_access_key) X(aws_session_token) X(aws_security_token) \
    X(login_session) X(credential_process) X(region) X(endpoint_url) X(services) \
    X(ignore_configured_endpoint_urls) X(use_fips_endpoint) X(ca_bundle) X(ec2_metadata_service_endpoint) \
    X(ec2_metadata_service_endpoint_mode) X(imds_use_ipv6) X(ec2_metadata_v1_disabled)
/* clang-format on */

/* The values lie within the files that were read. */
struct profile {
    bool found;
#define MEMBER(key) const char *key;
    PROFILE_KEYS(MEMBER)
#undef MEMBER
    const char *s3_endpoint_url; /* an endpoint_url that is indented under "s3 =" */
    const char *unsupported;     /* a key that asks for a way of signing in that is left to a fallback */
};

struct bad_line {
    int number; /* 0 if there is none */
    const char *problem;
};

/* Reads the section [KIND NAME], or [NAME] if `kind` is NULL. It changes `content`, which may be NULL. */
struct bad_line aws_read_profile(char *content, const char *kind, const char *name, struct profile *profile);

/* Gives `profile` those values of `other` that it lacks. */
void aws_complete_profile(struct profile *profile, const struct profile *other);

/*
 * Splits a credential_process in place, by a shell's quotes and backslashes, but expands nothing. `words`
 * needs room for half the line's length and two more. False if a quote or an escape is left open.
 */
bool aws_split_command(char *line, char **words);

#endif
