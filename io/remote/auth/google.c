/* Google's order: TensorFlow's token variable, the named credentials file, gcloud's, the metadata server, and
 * then nobody. */
#include "io/remote/auth/google.h"

#include "io/remote/auth/callbacks.h"
#include "io/remote/auth/token_exchange.h"

#include <string.h>

/* The address behind metadata.google.internal. Elsewhere, looking that name up can hang. */
#define DEFAULT_METADATA_HOST "169.254.169.254"
#define ENDPOINT_ADVICE "which is not supported; set STORAGE_EMULATOR_HOST to the store's URL"

const char *const google_variables[] = {
    "STORAGE_EMULATOR_HOST",
    "API_ENDPOINT_OVERRIDE",
    "GOOGLE_CLOUD_UNIVERSE_DOMAIN",
    "GCS_ALLOWED_BUCKET_LOCATIONS",
    "GCS_USER_PROJECT",
    "GOOGLE_AUTH_TOKEN_FOR_TESTING",
    "GOOGLE_APPLICATION_CREDENTIALS",
    "CLOUDSDK_CONFIG",
    "GCE_METADATA_HOST",
    "GCE_METADATA_ROOT",
    "NO_GCE_CHECK",
    "HOME",
    NULL,
};

static mleak_io_code fetch_token(const struct auth_context *auth, struct token_exchange *exchange,
                                 struct account *account)
{
    mleak_io_code code = token_exchange_run(auth, exchange);
    if (code == MLEAK_IO_OK && exchange->status == 200 && !google_read_token(&exchange->answer, account))
        code = io_fail(auth->error, MLEAK_IO_UNAUTHENTICATED, auth->path,
                       "%s: the answer holds no access token", exchange->purpose);
    text_free(&exchange->answer);
    return code;
}

/* A universe is a cloud apart from Google's public one, with a domain of its own. */
static mleak_io_code check_universe(const struct auth_context *auth, const char *domain, const char *origin,
                                    const struct account *account)
{
    if (!domain || strcmp(domain, "googleapis.com") == 0 || account->endpoint[0])
        return MLEAK_IO_OK;
    return REFUSE_SETTING("%s names a universe domain other than googleapis.com, " ENDPOINT_ADVICE, origin);
}

static mleak_io_code from_file(const struct auth_context *auth, const char *name, bool *missing,
                               struct account *account)
{
    struct text content = {0}, purpose = {0};
    struct grant grant = {0};
    mleak_io_code code = read_credentials_file(auth, name, &content, missing);
    bool present = !missing || !*missing;
    if (code == MLEAK_IO_OK && present)
        code = google_read_grant(auth, name, &content, &grant);
    if (grant.file && check_universe(auth, json_text(grant.file, "universe_domain"), name, account))
        code = MLEAK_IO_INVALID_ARGUMENT;
    if (code == MLEAK_IO_OK && grant.other_type) {
        code = fallback_fetch(auth, account, grant.other_type, name, "%s is of type %.40s", name,
                              grant.other_type);
    } else if (code == MLEAK_IO_OK && present) {
        text_format(&purpose, "getting a token for %s", name);
        struct token_exchange exchange = {.purpose = text_string(&purpose),
                                          .method = "POST",
                                          .url = grant.url,
                                          .form = &grant.form,
                                          .secrets = {grant.secrets[0], grant.secrets[1]}};
        code = fetch_token(auth, &exchange, account);
    }
    google_free_grant(&grant);
    text_free(&content);
    text_free(&purpose);
    return code;
}

static mleak_io_code from_gcloud(const struct auth_context *auth, bool *missing, struct account *account)
{
    struct text name = {0};
    const char *folder = variable("CLOUDSDK_CONFIG");
    *missing = !folder && !add_home(&name);
    if (*missing)
        return MLEAK_IO_OK;
    text_format(&name, "%s/application_default_credentials.json", folder ? folder : "/.config/gcloud");
    mleak_io_code code =
        name.failed ? io_fail_memory(auth->error, auth->path) : from_file(auth, name.data, missing, account);
    text_free(&name);
    return code;
}

mleak_io_code google_find_metadata_server(const struct auth_context *auth, char address[ADDRESS_SIZE])
{
    const char *origin = variable("GCE_METADATA_HOST") ? "GCE_METADATA_HOST" : "GCE_METADATA_ROOT";
    return set_address(auth, address, first_of(variable(origin), DEFAULT_METADATA_HOST), origin);
}

static mleak_io_code from_metadata(const struct auth_context *auth, struct account *account)
{
    char address[ADDRESS_SIZE], url[ADDRESS_SIZE + 64];
    IO_TRY(google_find_metadata_server(auth, address));
    snprintf(url, sizeof url, "%s/computeMetadata/v1/instance/service-accounts/default/token", address);
    struct token_exchange exchange = {.purpose = "getting a token from the metadata server",
                                      .method = "GET",
                                      .url = url,
                                      .header = "Metadata-Flavor",
                                      .header_value = "Google",
                                      .to_metadata = true};
    IO_TRY(fetch_token(auth, &exchange, account));
    account->from_metadata = exchange.status == 200;
    return MLEAK_IO_OK;
}

static mleak_io_code find_endpoint(const struct auth_context *auth, struct account *account)
{
    if (variable("GCS_ALLOWED_BUCKET_LOCATIONS"))
        return REFUSE_SETTING(
            "GCS_ALLOWED_BUCKET_LOCATIONS is not supported; unset it to allow every location");
    const char *emulator = variable("STORAGE_EMULATOR_HOST");
    if (emulator)
        return set_address(auth, account->endpoint, emulator, "STORAGE_EMULATOR_HOST");
    if (variable("API_ENDPOINT_OVERRIDE"))
        return REFUSE_SETTING("API_ENDPOINT_OVERRIDE names another server, " ENDPOINT_ADVICE);
    static const char universe[] = "GOOGLE_CLOUD_UNIVERSE_DOMAIN";
    return check_universe(auth, variable(universe), universe, account);
}

mleak_io_code google_find_account(const struct auth_context *auth, struct account *account)
{
    IO_TRY(find_endpoint(auth, account));
    const char *project = variable("GCS_USER_PROJECT");
    if (project &&
        !(consists_of(project, "-.:") && copy_string(account->payer, sizeof account->payer, project)))
        return REFUSE_SETTING("GCS_USER_PROJECT must be a project's ID or number, such as my-project-123");
    /* Whoever sees a bearer token can use it. */
    if (account->endpoint[0] && !url_is_private(account->endpoint))
        return MLEAK_IO_OK;
    bool has_callback;
    IO_TRY(callback_fetch(auth, &has_callback, account));
    if (has_callback)
        return MLEAK_IO_OK;
    const char *token = variable("GOOGLE_AUTH_TOKEN_FOR_TESTING");
    if (token)
        return is_header_value(token) && copy_string(account->token, sizeof account->token, token)
                   ? MLEAK_IO_OK
                   : REFUSE("GOOGLE_AUTH_TOKEN_FOR_TESTING must be one word");
    const char *named = variable("GOOGLE_APPLICATION_CREDENTIALS");
    if (named)
        return from_file(auth, named, NULL, account);
    bool missing = false;
    IO_TRY(from_gcloud(auth, &missing, account));
    return missing && !variable_is_true("NO_GCE_CHECK") ? from_metadata(auth, account) : MLEAK_IO_OK;
}
