#include "io/remote/auth/sources.h"

#include <fcntl.h>
#include <pwd.h>
#include <string.h>
#include <unistd.h>

enum { LONGEST_FILE = 1 << 20 };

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
