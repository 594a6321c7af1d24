/* The precedence is boto3's: a variable, then the credentials file, then the config file. */
#include "io/remote/auth/aws_config.h"

#include <string.h>
#include <strings.h>

#define METADATA_IPV4 "http://169.254.169.254"
#define METADATA_IPV6 "http://[fd00:ec2::254]"

static bool is_true(const char *name, const char *from_profile)
{
    const char *value = first_of(variable(name), from_profile);
    return value && strcasecmp(value, "true") == 0;
}

static const char *config_path(void)
{
    return first_of(variable("AWS_CONFIG_FILE"), "~/.aws/config");
}

mleak_io_code aws_read_section(const struct auth_context *auth, const char *path, const char *kind,
                               const char *name, struct text *content, struct profile *profile)
{
    struct text file = {0};
    bool in_home = has_prefix(path, "~/"), missing = false;
    if (in_home && !add_home(&file))
        return MLEAK_IO_OK;
    text_add(&file, path + in_home);
    mleak_io_code code = file.failed ? io_fail_memory(auth->error, auth->path)
                                     : read_credentials_file(auth, file.data, content, &missing);
    /* boto3 would expand these, and find a file. */
    if (missing && (path[in_home] == '~' || strchr(path, '$')))
        code =
            REFUSE("there is no file %s; give its whole path, since $NAME and ~USER are not expanded", path);
    struct bad_line bad = code ? (struct bad_line){0} : aws_read_profile(content->data, kind, name, profile);
    if (bad.number)
        code = REFUSE("line %d of %s %s", bad.number, file.data, bad.problem);
    text_free(&file);
    return code;
}

mleak_io_code aws_read_config(const struct auth_context *auth, struct aws_config *config)
{
    const char *name = first_of(either_variable("AWS_PROFILE", "AWS_DEFAULT_PROFILE"), "default");
    const char *credentials = first_of(variable("AWS_SHARED_CREDENTIALS_FILE"), "~/.aws/credentials");
    *config = (struct aws_config){.name = name};
    struct profile configured = {0};
    IO_TRY(aws_read_section(auth, config_path(), "profile", name, &config->config_file, &configured));
    IO_TRY(aws_read_section(auth, credentials, NULL, name, &config->credentials_file, &config->profile));
    config->has_keys_in_credentials_file = config->profile.aws_access_key_id;
    aws_complete_profile(&config->profile, &configured);
    if (!config->profile.found && strcmp(name, "default") != 0)
        return REFUSE("the AWS profile '%s' is in neither the credentials file nor the config file", name);
    return MLEAK_IO_OK;
}

void aws_free_config(struct aws_config *config)
{
    text_free(&config->config_file);
    text_free(&config->credentials_file);
}

/* A section that names only other services leaves the endpoint empty. */
static mleak_io_code endpoint_from_services(const struct auth_context *auth, const char *name,
                                            struct account *account)
{
    struct text content = {0};
    struct profile services = {0};
    mleak_io_code code = aws_read_section(auth, config_path(), "services", name, &content, &services);
    if (code == MLEAK_IO_OK && !services.found)
        code = REFUSE_SETTING("the AWS profile has services = %s, but the config file has no [services %s]",
                              name, name);
    else if (code == MLEAK_IO_OK && services.s3_endpoint_url)
        code =
            set_address(auth, account->endpoint, services.s3_endpoint_url, "the endpoint_url in [services]");
    else if (code == MLEAK_IO_OK && services.endpoint_url)
        code = REFUSE_SETTING("the endpoint_url in [services %s] must be indented under `s3 =`", name);
    text_free(&content);
    return code;
}

static mleak_io_code find_endpoint(const struct auth_context *auth, const struct aws_config *config,
                                   struct account *account)
{
    const struct profile *profile = &config->profile;
    if (is_true("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", profile->ignore_configured_endpoint_urls))
        return MLEAK_IO_OK;
    const char *origin = variable("AWS_ENDPOINT_URL_S3") ? "AWS_ENDPOINT_URL_S3" : "AWS_ENDPOINT_URL";
    if (variable(origin))
        return set_address(auth, account->endpoint, variable(origin), origin);
    if (profile->services)
        IO_TRY(endpoint_from_services(auth, profile->services, account));
    if (account->endpoint[0])
        return MLEAK_IO_OK;
    if (profile->endpoint_url)
        return set_address(auth, account->endpoint, profile->endpoint_url, "the profile's endpoint_url");
    /* A plugin of AWS's command reads the first, and TensorFlow the second. Their data is not meant for AWS.
     */
    if (profile->s3_endpoint_url)
        return REFUSE_SETTING(
            "the AWS profile '%s' has an endpoint_url under `s3 =`; move it up to the profile itself",
            config->name);
    if (variable("S3_ENDPOINT"))
        return REFUSE_SETTING("S3_ENDPOINT is not supported; set AWS_ENDPOINT_URL_S3 to the store's URL");
    return MLEAK_IO_OK;
}

/* GDAL's value is the header's own, and obstore's is a Boolean. */
static mleak_io_code find_payer(const struct auth_context *auth, struct account *account)
{
    const char *payer = first_of(variable("AWS_REQUEST_PAYER"), "false");
    if (strcasecmp(payer, "requester") == 0 || variable_is_true("AWS_REQUEST_PAYER"))
        copy_string(account->payer, sizeof account->payer, "requester");
    else if (strcasecmp(payer, "false") != 0 && strcmp(payer, "0") != 0)
        return REFUSE_SETTING("AWS_REQUEST_PAYER is '%.40s'; it must be requester, true or false", payer);
    return MLEAK_IO_OK;
}

mleak_io_code aws_find_store(const struct auth_context *auth, const struct aws_config *config,
                             struct account *account)
{
    const struct profile *profile = &config->profile;
    const char *region = first_of(either_variable("AWS_REGION", "AWS_DEFAULT_REGION"), profile->region);
    region = first_of(region, "us-east-1");
    if (!consists_of(region, "-_") || !copy_string(account->region, sizeof account->region, region))
        return REFUSE_SETTING("'%.80s' is not an AWS region such as eu-west-1", region);
    const char *certificates = first_of(variable("AWS_CA_BUNDLE"), profile->ca_bundle);
    if (certificates && !copy_string(account->certificates, sizeof account->certificates, certificates))
        return io_fail_system(auth->error, certificates, ENAMETOOLONG);
    account->uses_fips = is_true("AWS_USE_FIPS_ENDPOINT", profile->use_fips_endpoint);
    IO_TRY(find_payer(auth, account));
    return find_endpoint(auth, config, account);
}

mleak_io_code aws_find_metadata_service(const struct auth_context *auth, const struct profile *profile,
                                        struct metadata_service *service)
{
    static const char origin[] = "AWS_EC2_METADATA_SERVICE_ENDPOINT";
    service->needs_session = variable_is_true("AWS_EC2_METADATA_V1_DISABLED") ||
                             is_true("AWS_EC2_METADATA_V1_DISABLED", profile->ec2_metadata_v1_disabled);
    if (variable(origin))
        return set_address(auth, service->address, variable(origin), origin);
    const char *mode = first_of(variable("AWS_EC2_METADATA_SERVICE_ENDPOINT_MODE"),
                                profile->ec2_metadata_service_endpoint_mode);
    bool is_ipv6 =
        mode ? strcasecmp(mode, "IPv6") == 0 : is_true("AWS_IMDS_USE_IPV6", profile->imds_use_ipv6);
    const char *address =
        first_of(profile->ec2_metadata_service_endpoint, is_ipv6 ? METADATA_IPV6 : METADATA_IPV4);
    return set_address(auth, service->address, address, "the profile's ec2_metadata_service_endpoint");
}
