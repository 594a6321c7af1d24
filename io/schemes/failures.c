/* How a registered file system describes its failures, and how they reach the caller. */
#include "io/schemes/adapter.h"

#include <stdarg.h>
#include <stdio.h>

mleak_io_code mleak_io_fail(struct mleak_io_error *error, mleak_io_code code, const char *path,
                            const char *format, ...)
{
    char reason[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    return io_fail(error, code, path, "%s", reason);
}

mleak_io_code mleak_io_fail_errno(struct mleak_io_error *error, const char *path, int number)
{
    return io_fail_system(error, path, number);
}

mleak_io_code mleak_io_check_interrupt(const char *path, struct mleak_io_error *error)
{
    return io_check_interrupt(path, error);
}

mleak_io_code adopt_result(mleak_io_code code, const struct mleak_io_error *described, const char *path,
                           struct mleak_io_error *error)
{
    if (code == MLEAK_IO_OK)
        return code;
    if ((unsigned)code > MLEAK_IO_UNAUTHENTICATED)
        return io_fail(error, MLEAK_IO_UNKNOWN, path,
                       "the file system returned %d, which is no mleak_io_code", (int)code);
    if (described->code != code)
        return io_fail(error, code, path, "%s", mleak_io_code_text(code));
    if (error)
        *error = *described;
    return code;
}
