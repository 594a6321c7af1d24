/*
 * Which addresses the settings give. A fault here would lead to a real store or metadata server, so these
 * tests stop at the address: they make no request to it.
 */
#include "tests/unit.h"

#include "io/remote/auth/aws_config.h"
#include "io/remote/auth/aws_container.h"
#include "io/remote/auth/google.h"
#include "io/remote/store/location.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define SERVICES "[services mine]\ns3 =\n  endpoint_url = http://services\n"

static struct mleak_io_error error;
static const struct auth_context auth = {.path = "s3://data/x", .retry_policy = {100, 100}, .error = &error};
static struct account account;
static struct metadata_service metadata;

/* Afterwards, only `file_variable` and `name` can lead anywhere. The first names a file with `content`. */
static void prepare(const char *file_variable, const char *content, const char *name, const char *value)
{
    static int fd = -1;
    close(fd);
    fd = memfd_create("settings", 0);
    assert_int_equal(write(fd, content, strlen(content)), strlen(content));
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    clearenv();
    setenv("HOME", "/dev/null", 1);
    setenv("NO_GCE_CHECK", "true", 1);
    setenv(file_variable, path, 1);
    if (name)
        setenv(name, value, 1);
    memset(&account, 0, sizeof account);
    assert_null(load_libraries());
}

static mleak_io_code read_aws(const char *config_file, const char *name, const char *value)
{
    prepare("AWS_CONFIG_FILE", config_file, name, value);
    struct aws_config config;
    mleak_io_code code = aws_read_config(&auth, &config);
    if (code == MLEAK_IO_OK)
        code = aws_find_store(&auth, &config, &account);
    if (code == MLEAK_IO_OK)
        code = aws_find_metadata_service(&auth, &config.profile, &metadata);
    aws_free_config(&config);
    return code;
}

static void expect_refusal(mleak_io_code code, const char *words)
{
    assert_int_not_equal(code, MLEAK_IO_OK);
    if (!strstr(error.message, words))
        fail_msg("'%s' lacks '%s'", error.message, words);
}

static void expect_url(const char *config_file, const char *name, const char *value, const char *expected)
{
    struct location at;
    struct text url = {0};
    size_t host_start, path_start;
    assert_int_equal(read_aws(config_file, name, value), MLEAK_IO_OK);
    assert_int_equal(locate(auth.path, &at, NULL), MLEAK_IO_OK);
    add_url(&url, &at, at.key, account.endpoint, account.region, account.uses_fips, &host_start, &path_start);
    assert_string_equal(url.data, expected);
    text_free(&url);
}

TEST(endpoints_have_the_precedence_of_boto3)
{
    const char *both = "[default]\nendpoint_url = http://profile\nservices = mine\n" SERVICES;
    expect_url(both, "AWS_ENDPOINT_URL", "http://variable", "http://variable/data/x");
    expect_url(both, NULL, NULL, "http://services/data/x");
    expect_url(both, "S3_ENDPOINT", "unused", "http://services/data/x");
    expect_url(both, "AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true",
               "https://data.s3.us-east-1.amazonaws.com/x");
    expect_url(
        "[profile other]\nregion = a\n  endpoint_url = http://h\n[default]\nservices = mine\n" SERVICES, NULL,
        NULL, "http://services/data/x");
    expect_url(SERVICES "[default]\nendpoint_url = http://profile\n", NULL, NULL, "http://profile/data/x");
    expect_url("[default]\nendpoint_url = http://profile\nservices = mine\n"
               "[services mine]\nsts =\n  endpoint_url = http://sts\n",
               NULL, NULL, "http://profile/data/x");
    expect_url("[default]\n[DEFAULT]\nendpoint_url = http://inherited\n", NULL, NULL,
               "http://inherited/data/x");
    expect_url("[default]\nuse_fips_endpoint = true\n", NULL, NULL,
               "https://data.s3-fips.us-east-1.amazonaws.com/x");
    expect_url("[default]\nuse_fips_endpoint = true\n", "AWS_USE_FIPS_ENDPOINT", "false",
               "https://data.s3.us-east-1.amazonaws.com/x");
}

TEST(an_endpoint_that_cannot_be_used_never_means_aws)
{
    expect_refusal(read_aws("[default]\nservices = other\n" SERVICES, NULL, NULL), "no [services other]");
    expect_refusal(
        read_aws("[default]\nservices = a\n[services a]\ns3 =\nendpoint_url = http://h\n", NULL, NULL),
        "must be indented");
    expect_refusal(
        read_aws("[default]\nservices = a\n[services a]\ns3 =\n endpoint_url http://h\n", NULL, NULL),
        "line 5 of");
    expect_refusal(
        read_aws("[default]\nservices = a\n[services a]\ns3 = endpoint_url = http://h\n", NULL, NULL),
        "line 4 of");
    expect_refusal(read_aws("[default]\ns3 =\n  endpoint_url = http://h\n", NULL, NULL), "move it up");
    expect_refusal(read_aws("[default]\nregion = a\n  endpoint_url = http://h\n", NULL, NULL), "line 3 of");
    expect_refusal(read_aws("[default]\nendpoint_url =\n  http://h\n", NULL, NULL), "line 3 of");
    expect_refusal(read_aws("[default]\nservices =\n" SERVICES, NULL, NULL), "line 2 of");
    expect_refusal(read_aws("", "S3_ENDPOINT", "h:9000"), "set AWS_ENDPOINT_URL_S3");
}

TEST(the_profile_chooses_the_metadata_service)
{
    const char *named =
        "[default]\nec2_metadata_service_endpoint = http://profile/\nec2_metadata_v1_disabled = true\n";
    assert_int_equal(read_aws(named, NULL, NULL), MLEAK_IO_OK);
    assert_string_equal(metadata.address, "http://profile");
    assert_true(metadata.needs_session);
    assert_int_equal(read_aws(named, "AWS_EC2_METADATA_SERVICE_ENDPOINT", "http://variable"), MLEAK_IO_OK);
    assert_string_equal(metadata.address, "http://variable");
    assert_int_equal(read_aws("[default]\nec2_metadata_service_endpoint_mode = IPv6\n", NULL, NULL),
                     MLEAK_IO_OK);
    assert_string_equal(metadata.address, "http://[fd00:ec2::254]");
    assert_false(metadata.needs_session);
}

/* With no `expected`, it must be refused. */
static void expect_container(const char *name, const char *value, const char *expected)
{
    struct text url = {0};
    prepare("AWS_CONFIG_FILE", "", name, value);
    setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", "http://localhost/second-choice", 0);
    mleak_io_code code = aws_find_container_endpoint(&auth, &url);
    if (!expected)
        expect_refusal(code, name);
    assert_string_equal(text_string(&url), expected ? expected : "");
    text_free(&url);
}

TEST(a_containers_relative_uri_stays_on_the_agent)
{
    static const char name[] = "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI";
    expect_container(name, "/v2/credentials/7", "http://169.254.170.2/v2/credentials/7");
    expect_container(name, "@example.invalid/", NULL);
    expect_container(name, ".example.invalid/", NULL);
    expect_container(name, "/a b", NULL);
}

TEST(a_containers_full_uri_has_plain_http_only_for_the_agents)
{
    static const char name[] = "AWS_CONTAINER_CREDENTIALS_FULL_URI";
    const char *good[] = {"http://169.254.170.23/v1/credentials",
                          "http://169.254.170.2:80",
                          "http://[fd00:ec2::23]/v1",
                          "http://127.0.0.2:9/c",
                          "http://[::1]/c",
                          "https://example.invalid/c"};
    const char *bad[] = {"http://example.invalid/c",
                         "http://169.254.170.24/c",
                         "http://169.254.170.2.example.invalid",
                         "http://169.254.170.2:80@example.invalid/",
                         "169.254.170.2/c",
                         "file:///keys"};
    for (size_t i = 0; i < sizeof good / sizeof *good; i++)
        expect_container(name, good[i], good[i]);
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
        expect_container(name, bad[i], NULL);
}

static mleak_io_code read_google(const char *universe, const char *name, const char *value)
{
    char file[256];
    snprintf(file, sizeof file, "{\"type\": \"authorized_user\", \"universe_domain\": \"%s\"}", universe);
    prepare("GOOGLE_APPLICATION_CREDENTIALS", file, name, value);
    return google_find_account(&auth, &account);
}

/* The file lacks a client_id, so that no token can be asked for. To complain of that is to accept the rest.
 */
TEST(another_cloud_never_means_google)
{
    expect_refusal(read_google("googleapis.com", "GOOGLE_CLOUD_UNIVERSE_DOMAIN", "googleapis.com"),
                   "no client_id");
    expect_refusal(read_google("", "GOOGLE_CLOUD_UNIVERSE_DOMAIN", "example"),
                   "GOOGLE_CLOUD_UNIVERSE_DOMAIN names");
    expect_refusal(read_google("", "API_ENDPOINT_OVERRIDE", "https://h"), "API_ENDPOINT_OVERRIDE names");
    expect_refusal(read_google("example", NULL, NULL), "universe domain other than");
    expect_refusal(read_google("example", "STORAGE_EMULATOR_HOST", "https://h"), "no client_id");
}

TEST(the_older_name_of_googles_metadata_server)
{
    char address[ADDRESS_SIZE];
    prepare("GOOGLE_APPLICATION_CREDENTIALS", "", "GCE_METADATA_ROOT", "older");
    assert_int_equal(google_find_metadata_server(&auth, address), MLEAK_IO_OK);
    assert_string_equal(address, "http://older");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(endpoints_have_the_precedence_of_boto3),
        cmocka_unit_test(an_endpoint_that_cannot_be_used_never_means_aws),
        cmocka_unit_test(the_profile_chooses_the_metadata_service),
        cmocka_unit_test(a_containers_relative_uri_stays_on_the_agent),
        cmocka_unit_test(a_containers_full_uri_has_plain_http_only_for_the_agents),
        cmocka_unit_test(another_cloud_never_means_google),
        cmocka_unit_test(the_older_name_of_googles_metadata_server),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
