#include "io/remote/base/settings.h"

#include "common/values.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_MEMORY = 64 << 20, DEFAULT_GIVE_UP_MS = 60000, DEFAULT_STALL_MS = 10000 };

const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

const char *either_variable(const char *name, const char *other)
{
    const char *value = variable(name);
    return value ? value : variable(other);
}

bool variable_is_true(const char *name)
{
    const char *value = variable(name);
    return value && (strcasecmp(value, "true") == 0 || strcmp(value, "1") == 0);
}

/* Not strtod, whose decimal point follows the program's locale. */
static bool parse_seconds(const char *text, int64_t *milliseconds)
{
    int64_t total = 0;
    for (text += strspn(text, " "); *text >= '0' && *text <= '9' && total < INT32_MAX; text++)
        total = total * 10 + (int64_t)(*text - '0') * 1000;
    if (*text == '.') {
        text++;
        for (int64_t place = 100; *text >= '0' && *text <= '9'; text++, place /= 10)
            total += (*text - '0') * place;
    }
    text += strspn(text, " ");
    text += *text == 's';
    *milliseconds = total;
    return total > 0 && !*text;
}

static mleak_io_code read_seconds(const char *name, int64_t *milliseconds, const char *path,
                                  struct mleak_io_error *error)
{
    const char *text = variable(name);
    if (text && !parse_seconds(text, milliseconds))
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, path,
                       "%s is '%s'; it must be seconds above 0, such as 30 or 0.5", name, text);
    return MLEAK_IO_OK;
}

mleak_io_code read_settings(struct settings *settings, const char *path, struct mleak_io_error *error)
{
    *settings = (struct settings){DEFAULT_MEMORY, {DEFAULT_GIVE_UP_MS, DEFAULT_STALL_MS}};
    const char *memory = variable("MLEAK_REMOTE_MEMORY");
    if (memory && !parse_size(memory, &settings->memory))
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, path, "MLEAK_REMOTE_MEMORY is '%s'; it must be %s",
                       memory, SIZE_CHOICES);
    IO_TRY(read_seconds("MLEAK_REMOTE_TIMEOUT", &settings->retry_policy.give_up_ms, path, error));
    return read_seconds("MLEAK_REMOTE_STALL", &settings->retry_policy.stall_ms, path, error);
}
