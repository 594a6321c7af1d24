#include "io/remote/auth/sources.h"

#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_FILE = 1 << 20, PROBE_MS = 2000, PROBE_STALL_MS = 1000 };

static int read_all(int fd, struct text *content)
{
    char piece[4096];
    for (ssize_t count; (count = read(fd, piece, sizeof piece));) {
        if (count < 0 && errno != EINTR)
            return errno;
        text_append(content, piece, count < 0 ? 0 : (size_t)count);
        if (content->failed || content->length > LONGEST_FILE)
            return content->failed ? ENOMEM : EFBIG;
    }
    return 0;
}

mleak_io_code read_credentials_file(const struct auth_context *auth, const char *name, struct text *content,
                                    bool *missing)
{
    int fd = open(name, O_RDONLY | O_CLOEXEC);
    int number = fd < 0 ? errno : read_all(fd, content);
    if (fd >= 0)
        close(fd);
    if (missing && (*missing = number == ENOENT || number == ENOTDIR))
        return MLEAK_IO_OK;
    char reason[128];
    if (number)
        return io_fail(auth->error, MLEAK_IO_UNAUTHENTICATED, auth->path, "cannot read %s: %s", name,
                       strerror_r(number, reason, sizeof reason));
    if (strlen(text_string(content)) != content->length)
        return io_fail(auth->error, MLEAK_IO_UNAUTHENTICATED, auth->path,
                       "%s is binary or UTF-16; save it as UTF-8", name);
    static const char mark[] = "\xef\xbb\xbf";
    if (content->data && has_prefix(content->data, mark)) {
        content->length -= strlen(mark);
        memmove(content->data, content->data + strlen(mark), content->length + 1);
    }
    return MLEAK_IO_OK;
}

bool add_home(struct text *path)
{
    const char *home = variable("HOME");
    struct passwd user, *found = NULL;
    char strings[2048];
    if (!home && getpwuid_r(getuid(), &user, strings, sizeof strings, &found) == 0 && found)
        home = user.pw_dir;
    if (home)
        text_add(path, home);
    return home;
}

mleak_io_code set_address(const struct auth_context *auth, char address[ADDRESS_SIZE], const char *value,
                          const char *origin)
{
    const char *scheme_end = strstr(value, "://"), *host = scheme_end ? scheme_end + 3 : value;
    size_t length = (size_t)snprintf(address, ADDRESS_SIZE, "%s%s", scheme_end ? "" : "http://", value);
    /* The value is left out of the message, since it may hold a password. */
    if (length >= ADDRESS_SIZE || !(has_prefix(address, "http://") || has_prefix(address, "https://")) ||
        !consists_of(host, "-._~:[]/") || *host == '/' || *host == ':')
        return io_fail(auth->error, MLEAK_IO_INVALID_ARGUMENT, auth->path,
                       "%s must look like https://HOST or http://HOST:PORT", origin);
    while (address[length - 1] == '/')
        address[--length] = '\0';
    return MLEAK_IO_OK;
}

json_t *json_parse(const struct text *text, int *bad_line)
{
    /* Jansson's own message quotes the text, which holds secrets. */
    json_error_t problem;
    json_t *value = lib.json_loadb(text_string(text), text->length, 0, &problem);
    if (bad_line)
        *bad_line = problem.line;
    return value;
}

const char *json_text(const json_t *object, const char *name)
{
    const char *text = lib.json_string_value(lib.json_object_get(object, name));
    return text && *text ? text : NULL;
}

struct token_request {
    struct request request;
    struct token_exchange *exchange;
};

static mleak_io_code prepare(struct request *request, struct outgoing *outgoing, struct mleak_io_error *error)
{
    (void)error;
    const struct token_exchange *exchange = ((struct token_request *)request)->exchange;
    text_add(&outgoing->url, exchange->url);
    outgoing->bypass_proxy = exchange->to_metadata;
    if (exchange->header)
        outgoing_header(outgoing, exchange->header, exchange->header_value);
    if (exchange->form)
        outgoing_header(outgoing, "Content-Type", "application/x-www-form-urlencoded");
    return MLEAK_IO_OK;
}

static void describe_refusal(struct request *request, mleak_io_code code, struct mleak_io_error *error)
{
    const struct token_exchange *exchange = ((struct token_request *)request)->exchange;
    json_t *body = json_parse(&request->reply.body, NULL);
    struct text words = {0};
    const char *parts[] = {json_text(body, "error"), json_text(body, "error_description")};
    for (size_t i = 0; i < 2; i++)
        if (parts[i])
            text_format(&words, ": %s", parts[i]);
    for (size_t i = 0; i < 2 && words.data; i++)
        redact(words.data, exchange->secrets[i]);
    io_describe(error, code, request->path, "%s: HTTP %d%.300s", exchange->purpose, request->reply.status,
                make_printable(&words));
    text_free(&words);
    lib.json_delete(body);
}

static enum outcome check_reply(struct request *request, struct mleak_io_error *error)
{
    struct token_exchange *exchange = ((struct token_request *)request)->exchange;
    int status = exchange->status = request->reply.status;
    bool transient = status_is_transient(status);
    if (status == 200 || (request->is_probe && !transient)) {
        exchange->answer = request->reply.body;
        request->reply.body = (struct text){0};
        return OUTCOME_DONE;
    }
    describe_refusal(request, transient ? MLEAK_IO_UNAVAILABLE : MLEAK_IO_UNAUTHENTICATED, error);
    return transient ? OUTCOME_RETRY_LATER : OUTCOME_FAILED;
}

mleak_io_code token_exchange_run(const struct auth_context *auth, struct token_exchange *exchange)
{
    bool is_probe = exchange->to_metadata && !auth->metadata_known;
    struct token_request token_request = {.exchange = exchange};
    token_request.request = (struct request){
        .method = exchange->method,
        .path = auth->path,
        .purpose = exchange->purpose,
        .retry_policy = is_probe ? (struct retry_policy){PROBE_MS, PROBE_STALL_MS} : auth->retry_policy,
        .is_probe = is_probe,
        .is_cleanup = auth->is_cleanup,
        .prepare = prepare,
        .check_reply = check_reply,
    };
    if (exchange->form && exchange->form->failed)
        return io_fail_memory(auth->error, auth->path);
    if (exchange->form)
        token_request.request.payload =
            (struct payload){.data = exchange->form->data, .length = exchange->form->length};
    mleak_io_code code = requests_run(&token_request.request, auth->error);
    if (!is_probe || (code != MLEAK_IO_UNAVAILABLE && code != MLEAK_IO_DEADLINE_EXCEEDED))
        return code;
    if (!token_request.request.answered)
        return MLEAK_IO_OK;
    /* It is there, but busy, as when every rank of a job starts at once. */
    token_request.request.retry_policy = auth->retry_policy;
    return requests_run(&token_request.request, auth->error);
}
