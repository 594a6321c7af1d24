/* AWS's order: the environment, the profile in the shared files, the instance's role, and then nobody. */
#include "io/remote/auth/aws.h"

#include <string.h>

#define DEFAULT_METADATA_ADDRESS "http://169.254.169.254"
#define REFUSE(...) io_fail(inquiry->error, MLEAK_IO_UNAUTHENTICATED, inquiry->path, __VA_ARGS__)
#define EXPORT_ADVICE "which is not supported; run `eval $(aws configure export-credentials --format env)`"

/* These give a container an identity of its own. Passing over them would sign in as its host. */
#define CONTAINER_VARIABLES                                                  \
    "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", \
        "AWS_CONTAINER_CREDENTIALS_FULL_URI"

/* clang-format off */
const char *const aws_variables[] = {
    "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN", "AWS_PROFILE", "AWS_DEFAULT_PROFILE",
    "AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL",
    "AWS_ENDPOINT_URL_S3", "AWS_CA_BUNDLE", "AWS_EC2_METADATA_DISABLED", "AWS_EC2_METADATA_V1_DISABLED",
    "AWS_EC2_METADATA_SERVICE_ENDPOINT", "HOME", CONTAINER_VARIABLES, NULL,
};
/* clang-format on */

static const char *first_of(const char *value, const char *other)
{
    return value ? value : other;
}

static mleak_io_code read_shared_file(const struct inquiry *inquiry, bool is_config, const char *profile_name,
                                      struct text *content, struct profile *profile)
{
    const char *given = first_of(variable(is_config ? "AWS_CONFIG_FILE" : "AWS_SHARED_CREDENTIALS_FILE"),
                                 is_config ? "~/.aws/config" : "~/.aws/credentials");
    struct text name = {0};
    bool in_home = has_prefix(given, "~/"), missing;
    if (in_home && !add_home(&name))
        return MLEAK_IO_OK;
    text_add(&name, given + in_home);
    mleak_io_code code = name.failed ? io_fail_memory(inquiry->error, inquiry->path)
                                     : read_credentials_file(inquiry, name.data, content, &missing);
    int bad_line =
        code == MLEAK_IO_OK ? aws_read_profile(content->data, profile_name, is_config, profile) : 0;
    if (bad_line)
        code = REFUSE("line %d of %s is neither [PROFILE] nor KEY = VALUE", bad_line, name.data);
    text_free(&name);
    return code;
}

static mleak_io_code ask_metadata(const struct inquiry *inquiry, struct question *question, const char *path,
                                  const char *last_part)
{
    char address[ADDRESS_SIZE], url[3 * ADDRESS_SIZE];
    static const char origin[] = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
    IO_TRY(set_address(inquiry, address, first_of(variable(origin), DEFAULT_METADATA_ADDRESS), origin));
    snprintf(url, sizeof url, "%s/latest/%s%.*s", address, path, ADDRESS_SIZE, last_part);
    question->purpose = "getting the instance's role";
    question->url = url;
    question->to_metadata = true;
    mleak_io_code code = ask(inquiry, question);
    question->url = NULL;
    return code;
}

/* The first line of a good answer, or NULL. */
static const char *answer_line(struct question *question)
{
    if (question->status != 200 || !question->answer.data)
        return NULL;
    question->answer.data[strcspn(question->answer.data, "\r\n")] = '\0';
    return is_header_value(question->answer.data) ? question->answer.data : NULL;
}

static mleak_io_code ask_for_role(const struct inquiry *inquiry, const char *session, struct account *account)
{
    static const char roles[] = "meta-data/iam/security-credentials/";
    struct question name = {
        .method = "GET", .header = session ? "X-aws-ec2-metadata-token" : NULL, .header_value = session};
    struct question keys = name;
    mleak_io_code code = ask_metadata(inquiry, &name, roles, "");
    const char *role = answer_line(&name);
    if (code == MLEAK_IO_OK && role && consists_of(role, "+=,.@_-")) {
        struct inquiry certain = *inquiry;
        certain.metadata_known = account->from_metadata = true;
        code = ask_metadata(&certain, &keys, roles, role);
        if (code == MLEAK_IO_OK && !aws_read_role(&keys.answer, account))
            code = REFUSE("the metadata service gave no keys for the role %s", role);
    }
    text_free(&name.answer);
    text_free(&keys.answer);
    return code;
}

static mleak_io_code ask_in_session(const struct inquiry *inquiry, bool needs_session,
                                    struct account *account)
{
    struct inquiry tentative = *inquiry;
    tentative.metadata_known &= needs_session;
    struct question question = {
        .method = "PUT", .header = "X-aws-ec2-metadata-token-ttl-seconds", .header_value = "600"};
    mleak_io_code code = ask_metadata(&tentative, &question, "api/token", "");
    const char *session = answer_line(&question);
    if (code == MLEAK_IO_OK && (session || !needs_session))
        code = ask_for_role(inquiry, session, account);
    text_free(&question.answer);
    return code;
}

static mleak_io_code from_metadata(const struct inquiry *inquiry, struct account *account)
{
    /* Version 1 has no sessions, and their answers do not reach a container that is a hop too far. */
    bool needs_session = variable_is_true("AWS_EC2_METADATA_V1_DISABLED");
    mleak_io_code code = ask_in_session(inquiry, needs_session, account);
    /* A service that wants a session may have been silent just while one was asked for. */
    if (code == MLEAK_IO_UNAUTHENTICATED && inquiry->metadata_known && !needs_session)
        code = ask_in_session(inquiry, true, account);
    return code;
}

static mleak_io_code find_keys(const struct inquiry *inquiry, const struct profile *profile, const char *name,
                               struct account *account)
{
    const char *key_id = variable("AWS_ACCESS_KEY_ID"), *secret = variable("AWS_SECRET_ACCESS_KEY");
    if (key_id || secret)
        return aws_set_keys(account, key_id, secret, variable("AWS_SESSION_TOKEN"))
                   ? MLEAK_IO_OK
                   : REFUSE("AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY must both be set, each to one word");
    if (profile->unsupported)
        return REFUSE("the AWS profile '%s' has %s, " EXPORT_ADVICE, name, profile->unsupported);
    if (profile->aws_access_key_id || profile->aws_secret_access_key)
        return aws_set_keys(account, profile->aws_access_key_id, profile->aws_secret_access_key,
                            profile->aws_session_token)
                   ? MLEAK_IO_OK
                   : REFUSE(
                         "the AWS profile '%s' needs aws_access_key_id and aws_secret_access_key, each one "
                         "word",
                         name);
    static const char *const container_variables[] = {CONTAINER_VARIABLES};
    for (size_t i = 0; i < sizeof container_variables / sizeof *container_variables; i++)
        if (variable(container_variables[i]))
            return REFUSE("credentials are to come through %s, " EXPORT_ADVICE, container_variables[i]);
    return variable_is_true("AWS_EC2_METADATA_DISABLED") ? MLEAK_IO_OK : from_metadata(inquiry, account);
}

static mleak_io_code find_store(const struct inquiry *inquiry, const struct profile *profile,
                                struct account *account)
{
    const char *region = first_of(either_variable("AWS_REGION", "AWS_DEFAULT_REGION"), profile->region);
    region = first_of(region, "us-east-1");
    if (!consists_of(region, "-_") || !copy_string(account->region, sizeof account->region, region))
        return io_fail(inquiry->error, MLEAK_IO_INVALID_ARGUMENT, inquiry->path,
                       "'%.80s' is not an AWS region such as eu-west-1", region);
    const char *certificates = first_of(variable("AWS_CA_BUNDLE"), profile->ca_bundle);
    if (certificates && !copy_string(account->certificates, sizeof account->certificates, certificates))
        return io_fail_system(inquiry->error, certificates, ENAMETOOLONG);
    const char *origin = variable("AWS_ENDPOINT_URL_S3") ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL";
    if (variable(origin))
        return set_address(inquiry, account->endpoint, variable(origin), origin);
    if (profile->endpoint_url)
        return set_address(inquiry, account->endpoint, profile->endpoint_url, "the profile's endpoint_url");
    return MLEAK_IO_OK;
}

mleak_io_code aws_find_account(const struct inquiry *inquiry, struct account *account)
{
    const char *name = first_of(either_variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE"), "default");
    struct text config = {0}, credentials = {0};
    struct profile profile = {0};
    mleak_io_code code = read_shared_file(inquiry, true, name, &config, &profile);
    if (code == MLEAK_IO_OK)
        code = read_shared_file(inquiry, false, name, &credentials, &profile);
    if (code == MLEAK_IO_OK && !profile.found && strcmp(name, "default") != 0)
        code = REFUSE("the AWS profile '%s' is in neither the credentials file nor the config file", name);
    if (code == MLEAK_IO_OK)
        code = find_store(inquiry, &profile, account);
    if (code == MLEAK_IO_OK)
        code = find_keys(inquiry, &profile, name, account);
    text_free(&config);
    text_free(&credentials);
    return code;
}
