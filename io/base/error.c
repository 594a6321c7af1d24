#include "io/base/error.h"

#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_AT_EACH_END = 300 };

static bool (*_Atomic interrupt_handler)(void);

const char *mleak_io_code_text(mleak_io_code code)
{
#define TEXT(name, number, text) [number] = (text),
    static const char *const texts[] = {MLEAK_IO_CODES(TEXT)};
    return texts[(size_t)code < sizeof texts / sizeof *texts ? code : MLEAK_IO_UNKNOWN];
}

void io_describe(struct mleak_io_error *error, mleak_io_code code, const char *path, const char *format, ...)
{
    if (!error)
        return;
    error->code = code;
    error->system_error = 0;
    size_t length = strlen(path);
    int used = length <= 2 * (size_t)SHOWN_AT_EACH_END
                   ? snprintf(error->message, sizeof error->message, "%s; ", path)
                   : snprintf(error->message, sizeof error->message, "%.*s...%s; ", SHOWN_AT_EACH_END, path,
                              path + length - SHOWN_AT_EACH_END);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->message + used, sizeof error->message - (size_t)used, format, arguments);
    va_end(arguments);
}

/* The classes that callers of TensorFlow expect. */
static mleak_io_code code_of(int number)
{
    switch (number) {
    case EINVAL:
    case ENAMETOOLONG:
    case ESPIPE:
    case EILSEQ:
        return MLEAK_IO_INVALID_ARGUMENT;
    case ETIMEDOUT:
        return MLEAK_IO_DEADLINE_EXCEEDED;
    case ENOENT:
    case ENODEV:
    case ENXIO:
        return MLEAK_IO_NOT_FOUND;
    case EEXIST:
        return MLEAK_IO_ALREADY_EXISTS;
    case EPERM:
    case EACCES:
    case EROFS:
        return MLEAK_IO_PERMISSION_DENIED;
    case ENOTEMPTY:
    case EISDIR:
    case ENOTDIR:
    case EBADF:
    case EBUSY:
    case EPIPE:
    case ETXTBSY:
        return MLEAK_IO_FAILED_PRECONDITION;
    case ENOSPC:
    case EDQUOT:
    case EMFILE:
    case EMLINK:
    case ENFILE:
    case ENOBUFS:
    case ENOMEM:
        return MLEAK_IO_RESOURCE_EXHAUSTED;
    case EFBIG:
    case EOVERFLOW:
    case ERANGE:
        return MLEAK_IO_OUT_OF_RANGE;
    case ENOSYS:
    case ENOTSUP:
    case EXDEV:
        return MLEAK_IO_UNIMPLEMENTED;
    case EAGAIN:
    case ECONNREFUSED:
    case ECONNRESET:
    case EHOSTDOWN:
    case EHOSTUNREACH:
    case ENETDOWN:
    case ENETUNREACH:
    case ENOLCK:
        return MLEAK_IO_UNAVAILABLE;
    case EDEADLK:
    case ESTALE:
        return MLEAK_IO_ABORTED;
    case ECANCELED:
        return MLEAK_IO_CANCELLED;
    default:
        return MLEAK_IO_UNKNOWN;
    }
}

mleak_io_code io_describe_system(struct mleak_io_error *error, const char *path, int number)
{
    mleak_io_code code = code_of(number);
    if (error) {
        char text[128];
        io_describe(error, code, path, "%s", strerror_r(number, text, sizeof text));
        error->system_error = number;
    }
    return code;
}

static mleak_io_code fail_in_words(struct mleak_io_error *error, const char *path, int number,
                                   const char *words)
{
    io_describe(error, code_of(number), path, "%s", words);
    if (error)
        error->system_error = number;
    return code_of(number);
}

mleak_io_code io_fail_exists(struct mleak_io_error *error, const char *path)
{
    return fail_in_words(error, path, EEXIST, "file already exists");
}

mleak_io_code io_fail_not_directory(struct mleak_io_error *error, const char *path)
{
    return fail_in_words(error, path, ENOTDIR, "it, or a part of it, is not a directory");
}

void mleak_io_set_interrupt_handler(bool (*interrupted)(void))
{
    interrupt_handler = interrupted;
}

mleak_io_code io_check_interrupt(const char *path, struct mleak_io_error *error)
{
    bool (*interrupted)(void) = interrupt_handler;
    if (interrupted && interrupted())
        return io_fail(error, MLEAK_IO_CANCELLED, path, "interrupted");
    return MLEAK_IO_OK;
}
