#include "io/remote/auth/aws_container.h"

#include "io/remote/auth/aws.h"
#include "io/remote/auth/token_exchange.h"

#include <string.h>
#include <strings.h>

#define RELATIVE_URI "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"
#define FULL_URI "AWS_CONTAINER_CREDENTIALS_FULL_URI"
#define TOKEN "AWS_CONTAINER_AUTHORIZATION_TOKEN"
#define ECS_AGENT "http://169.254.170.2"

/* Besides loopback, AWS allows plain HTTP only to the agents of ECS and EKS. */
static bool is_agent(const char *url)
{
    static const char *const agents[] = {ECS_AGENT, "http://169.254.170.23", "http://[fd00:ec2::23]"};
    for (size_t i = 0; i < sizeof agents / sizeof *agents; i++) {
        size_t length = strlen(agents[i]);
        if (strncasecmp(url, agents[i], length) != 0)
            continue;
        const char *rest = url + length;
        if (*rest == ':')
            rest += 1 + strspn(rest + 1, "0123456789");
        if (!*rest || *rest == '/' || *rest == '?')
            return true;
    }
    return false;
}

/* The values stay out of messages: on ECS, to know the path is to have the keys. */
mleak_io_code aws_find_container_endpoint(const struct auth_context *auth, struct text *url)
{
    const char *relative = variable(RELATIVE_URI), *full = variable(FULL_URI);
    if (relative) {
        if (*relative != '/' || !is_header_value(relative))
            return REFUSE(RELATIVE_URI " must be a path that starts with a slash");
        text_format(url, ECS_AGENT "%s", relative);
    } else if (full) {
        if (!is_header_value(full) || !(url_is_private(full) || is_agent(full)))
            return REFUSE(FULL_URI " must be an https URL, or an http one on loopback, 169.254.170.2, "
                                   "169.254.170.23 or [fd00:ec2::23]");
        text_add(url, full);
    }
    return url->failed ? io_fail_memory(auth->error, auth->path) : MLEAK_IO_OK;
}

/* The file is read each time, since Kubernetes replaces the token in it. `*token` is NULL if there is none.
 */
static mleak_io_code read_token(const struct auth_context *auth, struct text *content, const char **token)
{
    const char *file = variable(TOKEN "_FILE");
    if (file)
        IO_TRY(read_credentials_file(auth, file, content, NULL));
    else if (variable(TOKEN))
        text_add(content, variable(TOKEN));
    else
        return MLEAK_IO_OK;
    if (content->failed)
        return io_fail_memory(auth->error, auth->path);
    *token = content->data ? trim(content->data) : "";
    return **token && !strpbrk(*token, "\r\n")
               ? MLEAK_IO_OK
               : REFUSE("%s must hold the container's token on one line", first_of(file, TOKEN));
}

mleak_io_code aws_from_container(const struct auth_context *auth, const char *url, struct account *account)
{
    struct text content = {0};
    struct token_exchange exchange = {.purpose = "getting the container's role",
                                      .method = "GET",
                                      .url = url,
                                      .to_metadata = !has_prefix(url, "https://")};
    mleak_io_code code = read_token(auth, &content, &exchange.header_value);
    exchange.header = exchange.header_value ? "Authorization" : NULL;
    exchange.secrets[0] = exchange.header_value;
    /* A variable names it, so its silence is a fault, and no sign that there is none. */
    struct auth_context certain = *auth;
    certain.metadata_known = true;
    if (code == MLEAK_IO_OK)
        code = token_exchange_run(&certain, &exchange);
    if (code == MLEAK_IO_OK && !aws_read_role(&exchange.answer, account))
        code = REFUSE("%s: the answer holds no keys", exchange.purpose);
    text_free(&exchange.answer);
    text_free(&content);
    return code;
}
