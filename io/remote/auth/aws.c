/*
 * AWS's credentials, in boto3's order. A source that we cannot use goes to the fallback where its turn comes,
 * since passing over it would sign in as someone else.
 */
#include "io/remote/auth/aws.h"

#include "io/remote/auth/aws_config.h"
#include "io/remote/auth/aws_container.h"
#include "io/remote/auth/aws_process.h"
#include "io/remote/auth/callbacks.h"
#include "io/remote/auth/token_exchange.h"

#include <string.h>
#include <unistd.h>

#define SYSTEM_BOTO_FILE "/etc/boto.cfg"

/* clang-format off */
const char *const aws_variables[] = {
    "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN", "AWS_PROFILE",
    "AWS_DEFAULT_PROFILE", "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_CREDENTIAL_FILE",
    "BOTO_CONFIG", "HOME", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3", "S3_ENDPOINT", "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "AWS_USE_FIPS_ENDPOINT",
    "AWS_CA_BUNDLE", "AWS_EC2_METADATA_DISABLED", "AWS_EC2_METADATA_V1_DISABLED", "AWS_IMDS_USE_IPV6",
    "AWS_EC2_METADATA_SERVICE_ENDPOINT", "AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE", "AWS_REQUEST_PAYER",
    "AWS_ROLE_ARN", "AWS_ROLE_SESSION_NAME", "AWS_CONTAINER_AUTHORIZATION_TOKEN",
    "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", NULL,
};
/* clang-format on */

static mleak_io_code query_metadata(const struct auth_context *auth, const char *address,
                                    struct token_exchange *exchange, const char *path, const char *last_part)
{
    char url[3 * ADDRESS_SIZE];
    snprintf(url, sizeof url, "%s/latest/%s%.*s", address, path, ADDRESS_SIZE, last_part);
    exchange->purpose = "getting the instance's role";
    exchange->url = url;
    exchange->to_metadata = true;
    mleak_io_code code = token_exchange_run(auth, exchange);
    exchange->url = NULL;
    return code;
}

/* The first line of a good answer, or NULL. */
static const char *answer_line(struct token_exchange *exchange)
{
    if (exchange->status != 200 || !exchange->answer.data)
        return NULL;
    exchange->answer.data[strcspn(exchange->answer.data, "\r\n")] = '\0';
    return is_header_value(exchange->answer.data) ? exchange->answer.data : NULL;
}

static mleak_io_code fetch_role(const struct auth_context *auth, const char *address, const char *session,
                                struct account *account)
{
    static const char roles[] = "meta-data/iam/security-credentials/";
    struct token_exchange name = {
        .method = "GET", .header = session ? "X-aws-ec2-metadata-token" : NULL, .header_value = session};
    struct token_exchange keys = name;
    mleak_io_code code = query_metadata(auth, address, &name, roles, "");
    const char *role = answer_line(&name);
    if (code == MLEAK_IO_OK && role && consists_of(role, "+=,.@_-")) {
        struct auth_context certain = *auth;
        certain.metadata_known = account->from_metadata = true;
        code = query_metadata(&certain, address, &keys, roles, role);
        if (code == MLEAK_IO_OK && !aws_read_role(&keys.answer, account))
            code = REFUSE("the metadata service gave no keys for the role %s", role);
    }
    text_free(&name.answer);
    text_free(&keys.answer);
    return code;
}

static mleak_io_code fetch_role_in_session(const struct auth_context *auth, const char *address,
                                           bool needs_session, struct account *account)
{
    struct auth_context tentative = *auth;
    tentative.metadata_known &= needs_session;
    struct token_exchange exchange = {
        .method = "PUT", .header = "X-aws-ec2-metadata-token-ttl-seconds", .header_value = "600"};
    mleak_io_code code = query_metadata(&tentative, address, &exchange, "api/token", "");
    const char *session = answer_line(&exchange);
    if (code == MLEAK_IO_OK && (session || !needs_session))
        code = fetch_role(auth, address, session, account);
    text_free(&exchange.answer);
    return code;
}

static mleak_io_code from_metadata(const struct auth_context *auth, const struct profile *profile,
                                   struct account *account)
{
    struct metadata_service service;
    IO_TRY(aws_find_metadata_service(auth, profile, &service));
    /* Version 1 has no sessions, and their answers do not reach a container that is a hop too far. */
    mleak_io_code code = fetch_role_in_session(auth, service.address, service.needs_session, account);
    /* A service that wants a session may have been silent just while one was asked for. */
    if (code == MLEAK_IO_UNAUTHENTICATED && auth->metadata_known && !service.needs_session)
        code = fetch_role_in_session(auth, service.address, true, account);
    return code;
}

static mleak_io_code from_variable(const struct auth_context *auth, const struct aws_config *config,
                                   const char *name, struct account *account)
{
    return fallback_fetch(auth, account, name, config->name, "credentials are to come through %s", name);
}

/* Leaves the account anonymous if the file has no keys. */
static mleak_io_code from_boto_file(const struct auth_context *auth, const struct aws_config *config,
                                    const char *path, struct account *account)
{
    struct text content = {0};
    struct profile section = {0};
    mleak_io_code code = aws_read_section(auth, path, NULL, "Credentials", &content, &section);
    if (code == MLEAK_IO_OK && section.aws_access_key_id)
        code = fallback_fetch(auth, account, "boto_file", config->name, "%s has AWS keys", path);
    text_free(&content);
    return code;
}

static mleak_io_code from_machine(const struct auth_context *auth, const struct profile *profile,
                                  struct account *account)
{
    struct text url = {0};
    mleak_io_code code = aws_find_container_endpoint(auth, &url);
    if (code == MLEAK_IO_OK && url.length)
        code = aws_from_container(auth, url.data, account);
    else if (code == MLEAK_IO_OK && !variable_is_true("AWS_EC2_METADATA_DISABLED"))
        code = from_metadata(auth, profile, account);
    text_free(&url);
    return code;
}

static mleak_io_code from_sources_after_profile(const struct auth_context *auth,
                                                const struct aws_config *config, struct account *account)
{
    if (variable("AWS_CREDENTIAL_FILE"))
        return from_variable(auth, config, "AWS_CREDENTIAL_FILE", account);
    const char *boto_file = variable("BOTO_CONFIG");
    IO_TRY(from_boto_file(auth, config, first_of(boto_file, "~/.boto"), account));
    /* Keys that this user may not read are not meant for this user. */
    if (account_is_anonymous(account) && !boto_file && access(SYSTEM_BOTO_FILE, R_OK) == 0)
        IO_TRY(from_boto_file(auth, config, SYSTEM_BOTO_FILE, account));
    return account_is_anonymous(account) ? from_machine(auth, &config->profile, account) : MLEAK_IO_OK;
}

static mleak_io_code find_keys(const struct auth_context *auth, const struct aws_config *config,
                               struct account *account)
{
    bool has_callback;
    IO_TRY(callback_fetch(auth, &has_callback, account));
    if (has_callback)
        return MLEAK_IO_OK;
    const char *key_id = variable("AWS_ACCESS_KEY_ID"), *secret = variable("AWS_SECRET_ACCESS_KEY");
    if (key_id || secret)
        return aws_set_keys(account, key_id, secret,
                            either_variable("AWS_SESSION_TOKEN", "AWS_SECURITY_TOKEN"))
                   ? MLEAK_IO_OK
                   : REFUSE("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must both be set, each to one word");
    const struct profile *profile = &config->profile;
    bool logs_in = profile->login_session && !config->has_keys_in_credentials_file;
    if (profile->unsupported || logs_in) {
        const char *key = first_of(profile->unsupported, "login_session");
        return fallback_fetch(auth, account, key, config->name, "the AWS profile '%s' has %s", config->name,
                              key);
    }
    if (variable("AWS_WEB_IDENTITY_TOKEN_FILE"))
        return from_variable(auth, config, "AWS_WEB_IDENTITY_TOKEN_FILE", account);
    if (profile->credential_process && !config->has_keys_in_credentials_file)
        return aws_from_process(auth, profile->credential_process, account);
    if (profile->aws_access_key_id || profile->aws_secret_access_key)
        return aws_set_keys(account, profile->aws_access_key_id, profile->aws_secret_access_key,
                            first_of(profile->aws_session_token, profile->aws_security_token))
                   ? MLEAK_IO_OK
                   : REFUSE(
                         "the AWS profile '%s' needs aws_access_key_id and aws_secret_access_key, each one "
                         "word",
                         config->name);
    return from_sources_after_profile(auth, config, account);
}

mleak_io_code aws_find_account(const struct auth_context *auth, struct account *account)
{
    struct aws_config config;
    mleak_io_code code = aws_read_config(auth, &config);
    if (code == MLEAK_IO_OK)
        code = aws_find_store(auth, &config, account);
    if (code == MLEAK_IO_OK)
        code = find_keys(auth, &config, account);
    aws_free_config(&config);
    return code;
}
