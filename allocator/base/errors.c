#include "allocator/base/errors.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

static __thread char message[MESSAGE_SIZE];

__attribute__((noinline)) void describe_failure(mleak_alloc_status status, const char *format, ...)
{
#define X(name, value, words) [value] = (words),
    static const char *const names[] = {MLEAK_ALLOC_STATUSES(X)};
#undef X
    char detail[MESSAGE_SIZE - 32];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(detail, sizeof detail, format, arguments);
    va_end(arguments);
    snprintf(message, sizeof message, "%s: %s", names[status], detail);
}

const char *mleak_alloc_error(void)
{
    return message;
}

const char *failure_detail(void)
{
    const char *colon = strchr(message, ':');
    return colon ? colon + 2 : message;
}

struct size_text size_text(uint64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    int unit = (63 - __builtin_clzll(bytes | 1)) / 10;
    struct size_text size;
    snprintf(size.text, sizeof size.text, "%.*f %s", unit ? 2 : 0,
             (double)bytes / (double)(1ULL << 10 * unit), units[unit]);
    return size;
}
