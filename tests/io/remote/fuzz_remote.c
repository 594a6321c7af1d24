/*
 * Gives each input to everything that reads a server's reply or a credentials file. It is linked without the
 * code that makes requests, so no input can reach a network.
 */
#include "io/remote/auth/aws.h"
#include "io/remote/auth/aws_profile.h"
#include "io/remote/auth/google.h"
#include "io/remote/base/xml.h"
#include "io/remote/store/error_body.h"
#include "io/remote/store/pages.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void read_as_xml(const struct text *input)
{
    struct page page = {0};
    if (page_read(&page, input, "d/")) {
        require(!page.has_more || page.token.length);
        for (size_t i = 0; i < page.count; i++)
            require(has_prefix(page.entries[i].key, "d/"));
    }
    page_free(&page);

    struct error_body error_body;
    error_body_parse(input, &error_body);
    if (error_body.message.data)
        redact(error_body.message.data, "secret");
    require(!strchr(make_printable(&error_body.message), '\n'));
    require(!strstr(text_string(&error_body.message), "secret"));
    text_free(&error_body.message);

    char id[16];
    require(xml_find(input, "InitiateMultipartUploadResult/UploadId", id, sizeof id) || !id[0]);
}

/* Whatever is accepted goes into a header, where a line end would start another. */
static void require_safe(const struct account *account)
{
    require(!account->key_id[0] || is_header_value(account->key_id));
    require(!account->token[0] || is_header_value(account->token));
}

static void read_as_profile(const struct text *input, const char *kind)
{
    static struct account account;
    memset(&account, 0, sizeof account);
    char *copy = strdup(text_string(input));
    struct profile profile = {0};
    if (aws_read_profile(copy, kind, "work", &profile).number == 0 &&
        aws_set_keys(&account, profile.aws_access_key_id, profile.aws_secret_access_key,
                     profile.aws_session_token))
        require_safe(&account);
    free(copy);
}

static void read_as_command(const struct text *input)
{
    char *line = strdup(text_string(input)), **words = calloc(strlen(line) / 2 + 2, sizeof *words);
    aws_split_command(line, words);
    free(words);
    free(line);
}

static void read_as_json(const struct text *input)
{
    static struct account account;
    memset(&account, 0, sizeof account);
    if (aws_read_role(input, &account))
        require_safe(&account);
    memset(&account, 0, sizeof account);
    if (aws_read_process_output(input, &account))
        require_safe(&account);
    memset(&account, 0, sizeof account);
    if (google_read_token(input, &account))
        require_safe(&account);

    struct mleak_io_error error;
    struct grant grant;
    if (google_read_grant(&(struct auth_context){.path = "gs://b", .error = &error}, "file", input, &grant) ==
        0)
        require(url_is_private(grant.url));
    google_free_grant(&grant);
}

static void read_as_head(const struct text *input)
{
    struct reply reply = {0};
    int pending_status = 0;
    char *copy = strdup(text_string(input)), *rest = copy;
    for (char *line; (line = strsep(&rest, "\n"));)
        reply_read_header(&reply, &pending_status, line);
    require(!reply.etag[0] || is_header_value(reply.etag));
    free(copy);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    require(!load_libraries());
    struct text input = {0};
    text_append(&input, size ? (const char *)data : "", size);
    read_as_xml(&input);
    read_as_profile(&input, NULL);
    read_as_profile(&input, "profile");
    read_as_profile(&input, "services");
    read_as_command(&input);
    read_as_json(&input);
    read_as_head(&input);
    text_free(&input);
    return 0;
}
