#include "io/remote/auth/providers.h"

#include <string.h>

const struct dialect s3_dialect = {
    .copy_source = "x-amz-copy-source",
    .copy_source_if_match = "x-amz-copy-source-if-match",
    .copy_source_range = "x-amz-copy-source-range",
    .nonce = "x-amz-meta-mleak-upload",
    .if_absent = "if-none-match",
    .if_absent_value = "*",
    .has_conditional_multipart = true,
    .payer = "x-amz-request-payer",
};

static const struct dialect google_dialect = {
    .copy_source = "x-goog-copy-source",
    .copy_source_if_match = "x-goog-copy-source-if-match",
    .nonce = "x-goog-meta-mleak-upload",
    .if_absent = "x-goog-if-generation-match",
    .if_absent_value = "0",
    .unpacks_gzip = true,
    .payer = "x-goog-user-project",
};

static bool add_aws_origin(struct text *url, const char *bucket, const char *region, bool uses_fips)
{
    /* A bucket with a dot in the host's name would not match the certificate. */
    bool in_host = !bucket[strspn(bucket, "abcdefghijklmnopqrstuvwxyz0123456789-")];
    text_format(url, "https://%s%ss3%s.%s.amazonaws.com%s", in_host ? bucket : "", in_host ? "." : "",
                uses_fips ? "-fips" : "", region, has_prefix(region, "cn-") ? ".cn" : "");
    return in_host;
}

static bool add_google_origin(struct text *url, const char *bucket, const char *region, bool uses_fips)
{
    (void)bucket, (void)region, (void)uses_fips;
    text_add(url, "https://storage.googleapis.com");
    return false;
}

const struct provider_traits providers[PROVIDERS] = {
    [PROVIDER_AWS] =
        {
            .scheme = "s3",
            .dialect = &s3_dialect,
            .add_origin = add_aws_origin,
            .has_regions = true,
            .largest_copy = (uint64_t)5 << 30,
            .copies_parts = true,
            .find_account = aws_find_account,
            .variables = aws_variables,
            .signs_with_keys = true,
            .renewal_margin = 300,
        },
    [PROVIDER_GOOGLE] =
        {
            .scheme = "gs",
            .dialect = &google_dialect,
            .add_origin = add_google_origin,
            .largest_copy = UINT64_MAX,
            .copy_allowance_ms = 30000,
            .find_account = google_find_account,
            .variables = google_variables,
            .renewal_margin = 120,
        },
};

bool provider_of(const char *scheme, size_t length, enum provider *provider)
{
    for (enum provider each = 0; each < PROVIDERS; each++) {
        if (strncmp(providers[each].scheme, scheme, length) == 0 && !providers[each].scheme[length]) {
            *provider = each;
            return true;
        }
    }
    return false;
}
