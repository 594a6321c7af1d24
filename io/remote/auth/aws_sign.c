/* libcurl can sign too, but before 8.14 it gets payloads, queries or paths wrong, by version. */
#include "io/remote/auth/aws.h"
#include "io/remote/auth/crypto.h"

#include <string.h>

static void add_header_names(struct text *text, const struct canonical_request *request)
{
    for (size_t i = 0; i < request->header_count; i++) {
        text_add(text, i ? ";" : "");
        text_add(text, request->headers[i].name);
    }
}

static bool hash_canonical_form(const struct canonical_request *request, char hash[DIGEST_TEXT_SIZE])
{
    struct text form = {0};
    text_format(&form, "%s\n%s\n%s\n", request->method, request->path, request->query);
    for (size_t i = 0; i < request->header_count; i++)
        text_format(&form, "%s:%s\n", request->headers[i].name, request->headers[i].value);
    text_add(&form, "\n");
    add_header_names(&form, request);
    text_format(&form, "\n%s", request->payload_hash);
    bool good =
        !form.failed && sha256_in_hex(&(struct payload){.data = form.data, .length = form.length}, hash);
    text_free(&form);
    return good;
}

bool aws_sign(const struct account *account, const struct canonical_request *request,
              struct text *authorization)
{
    char day[16], scope[REGION_SIZE + 48], hash[DIGEST_TEXT_SIZE], statement[sizeof scope + 128];
    if (!hash_canonical_form(request, hash))
        return false;
    snprintf(day, sizeof day, "%.8s", request->time);
    snprintf(scope, sizeof scope, "%s/%s/s3/aws4_request", day, request->region);
    snprintf(statement, sizeof statement, "AWS4-HMAC-SHA256\n%s\n%s\n%s", request->time, scope, hash);

    unsigned char key[KEY_SIZE + 4], next[SHA256_SIZE];
    size_t key_size = (size_t)snprintf((char *)key, sizeof key, "AWS4%s", account->secret);
    const char *chain[] = {day, request->region, "s3", "aws4_request", statement};
    for (size_t i = 0; i < sizeof chain / sizeof *chain; i++) {
        if (!hmac_sha256(key, key_size, chain[i], next))
            return false;
        key_size = sizeof next;
        memcpy(key, next, key_size);
    }
    to_hex(key, key_size, hash);
    text_format(authorization, "AWS4-HMAC-SHA256 Credential=%s/%s, SignedHeaders=", account->key_id, scope);
    add_header_names(authorization, request);
    text_format(authorization, ", Signature=%s", hash);
    return !authorization->failed;
}
