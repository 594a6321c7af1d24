/* Application default credentials files, and the answers of token servers. */
#include "io/remote/auth/crypto.h"
#include "io/remote/auth/google.h"

#include <string.h>

#define DEFAULT_TOKEN_URL "https://oauth2.googleapis.com/token"
#define SCOPE "https://www.googleapis.com/auth/devstorage.read_write"
#define BAD_FILE(format, ...) \
    io_fail(auth->error, MLEAK_IO_UNAUTHENTICATED, auth->path, "%s " format, name, __VA_ARGS__)

enum { ASSERTION_LIFETIME = 3600, LONGEST_CLAIMS = 2048, LONGEST_LIFETIME = 86400 };

static mleak_io_code user_grant(const struct auth_context *auth, const char *name, struct grant *grant)
{
    static const char *const fields[] = {"client_id", "client_secret", "refresh_token"};
    text_add(&grant->form, "grant_type=refresh_token");
    for (size_t i = 0; i < sizeof fields / sizeof *fields; i++) {
        const char *value = json_text(grant->file, fields[i]);
        if (!value)
            return BAD_FILE("has no %s; run `gcloud auth application-default login`", fields[i]);
        text_format(&grant->form, "&%s=", fields[i]);
        text_add_encoded(&grant->form, value, "");
    }
    grant->secrets[0] = json_text(grant->file, "client_secret");
    grant->secrets[1] = json_text(grant->file, "refresh_token");
    return MLEAK_IO_OK;
}

/* Consumes `value`. */
static void add_segment(struct text *token, json_t *value)
{
    char text[LONGEST_CLAIMS];
    size_t length = value ? lib.json_dumpb(value, text, sizeof text, JSON_COMPACT) : 0;
    if (length == 0 || length > sizeof text)
        token->failed = true;
    else
        add_base64url(token, text, length);
    lib.json_delete(value);
}

static mleak_io_code service_account_grant(const struct auth_context *auth, const char *name,
                                           struct grant *grant)
{
    static const char start[] = "grant_type=urn%3Aietf%3Aparams%3Aoauth%3Agrant-type%3Ajwt-bearer&assertion=";
    const char *email = json_text(grant->file, "client_email"), *key = json_text(grant->file, "private_key");
    if (!email || !key)
        return BAD_FILE("has no %s", email ? "private_key" : "client_email");
    json_int_t now = time(NULL);
    struct text token = {0};
    add_segment(&token, lib.json_pack("{ss,ss}", "alg", "RS256", "typ", "JWT"));
    text_add(&token, ".");
    add_segment(&token, lib.json_pack("{ss,ss,ss,sI,sI}", "iss", email, "scope", SCOPE, "aud", grant->url,
                                      "iat", now, "exp", now + ASSERTION_LIFETIME));
    bool is_signed = sign_web_token(&token, key);
    text_format(&grant->form, "%s%s", start, text_string(&token));
    grant->form.failed |= token.failed;
    text_free(&token);
    if (!is_signed)
        return BAD_FILE("has a %s that is not an RSA key in PEM form", "private_key");
    if (!grant->form.failed)
        grant->secrets[0] = grant->form.data + strlen(start);
    return MLEAK_IO_OK;
}

mleak_io_code google_read_grant(const struct auth_context *auth, const char *name, const struct text *content,
                                struct grant *grant)
{
    int bad_line;
    *grant = (struct grant){.file = json_parse(content, &bad_line)};
    if (!grant->file)
        return BAD_FILE("is not valid JSON at line %d", bad_line);
    const char *type = json_text(grant->file, "type"), *url = json_text(grant->file, "token_uri");
    if (!type || !consists_of(type, "_"))
        return BAD_FILE("has no %s, so it is not a credentials file", "type");
    if (!copy_string(grant->url, sizeof grant->url, url ? url : DEFAULT_TOKEN_URL) ||
        !url_is_private(grant->url))
        return BAD_FILE("has a %s that is not https", "token_uri");
    if (strcmp(type, "authorized_user") == 0)
        return user_grant(auth, name, grant);
    if (strcmp(type, "service_account") == 0)
        return service_account_grant(auth, name, grant);
    static const char *const other_urls[] = {"token_url", "service_account_impersonation_url"};
    for (size_t i = 0; i < sizeof other_urls / sizeof *other_urls; i++)
        if ((url = json_text(grant->file, other_urls[i])) && !url_is_private(url))
            return BAD_FILE("has a %s that is not https", other_urls[i]);
    grant->other_type = type;
    return MLEAK_IO_OK;
}

void google_free_grant(struct grant *grant)
{
    lib.json_delete(grant->file);
    text_free(&grant->form);
}

bool google_read_token(const struct text *answer, struct account *account)
{
    json_t *object = json_parse(answer, NULL);
    const char *token = json_text(object, "access_token");
    bool good = token && is_header_value(token) && copy_string(account->token, sizeof account->token, token);
    double lifetime = lib.json_number_value(lib.json_object_get(object, "expires_in"));
    if (lifetime > 0)
        account->expires = time(NULL) + (lifetime < LONGEST_LIFETIME ? (time_t)lifetime : LONGEST_LIFETIME);
    lib.json_delete(object);
    return good;
}
