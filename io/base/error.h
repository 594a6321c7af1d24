/* Failing with a code and a message. Each of these returns the code, and accepts a NULL `error`. */
#ifndef MLEAK_IO_BASE_ERROR_H
#define MLEAK_IO_BASE_ERROR_H

#include <errno.h>
#include <mleak/io.h>

/* Returns from the caller unless `call` succeeds. */
#define IO_TRY(call)                  \
    do {                              \
        mleak_io_code tried = (call); \
        if (tried != MLEAK_IO_OK)     \
            return tried;             \
    } while (0)

/* Writes "PATH; REASON", shortening a long path so that the reason survives. */
__attribute__((format(printf, 4, 5))) void io_describe(struct mleak_io_error *error, mleak_io_code code,
                                                       const char *path, const char *format, ...);

/* A macro, so that analysers see which code comes back. It evaluates `code` twice. */
#define io_fail(error, code, path, ...) (io_describe(error, code, path, __VA_ARGS__), (code))

mleak_io_code io_describe_system(struct mleak_io_error *error, const char *path, int number);

/* The code and the reason follow from an errno. */
static inline mleak_io_code io_fail_system(struct mleak_io_error *error, const char *path, int number)
{
    mleak_io_code code = io_describe_system(error, path, number);
    return code != MLEAK_IO_OK ? code : MLEAK_IO_UNKNOWN;
}

static inline mleak_io_code io_fail_memory(struct mleak_io_error *error, const char *path)
{
    return io_fail_system(error, path, ENOMEM);
}

static inline mleak_io_code io_fail_same_file(struct mleak_io_error *error, const char *from, const char *to)
{
    return io_fail(error, MLEAK_IO_FAILED_PRECONDITION, to, "it is the same file as %.300s", from);
}

/* Libraries built on TensorFlow look for the words in these two. */
mleak_io_code io_fail_exists(struct mleak_io_error *error, const char *path);
mleak_io_code io_fail_not_directory(struct mleak_io_error *error, const char *path);

/*
 * CANCELLED if the user wants out, as with Ctrl-C in Python. Ask at least every 100 ms of a wait, from the
 * thread that made the call, with no lock held that another call might want: the handler may run any code.
 * Once it has said CANCELLED it may go on saying so, so do not ask while cleaning up.
 */
mleak_io_code io_check_interrupt(const char *path, struct mleak_io_error *error);

#endif
