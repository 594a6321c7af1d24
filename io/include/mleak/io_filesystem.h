/*
 * Adding a file system to libmleak_io. Once a scheme is registered, every call of <mleak/io.h> takes its
 * paths, and so does mleak.gfile in the same process. Buffering, compression, records, glob, walk and copying
 * between schemes come from the library.
 */
#ifndef MLEAK_IO_FILESYSTEM_H
#define MLEAK_IO_FILESYSTEM_H

#include <mleak/io.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* Takes one entry of a directory. `name` is lent and has no slash. After any result but OK, stop listing. */
typedef mleak_io_code (*mleak_io_entry_visitor)(void *listing, const char *name, bool is_directory,
                                                bool is_link);

/*
 * Only `open`, `read` and `stat` are required. A call that needs a member which is NULL fails with
 * UNIMPLEMENTED, unless the member's comment says otherwise. Later releases may add members at the end.
 *
 * Any member may be called from any thread, and several at once. `context` is the pointer that was
 * registered. Paths are whole, scheme included, and may end in a slash. `error` is never NULL: describe a
 * failure with mleak_io_fail or mleak_io_fail_errno, or just return a code.
 */
struct mleak_io_filesystem {
    uint32_t struct_size; /* sizeof(struct mleak_io_filesystem) */

    /*
     * The flags that `open` understands besides MLEAK_IO_READ; it never gets another. So 0 means read-only.
     * MLEAK_IO_WRITE needs `write` and `size`, and MLEAK_IO_ATOMIC needs `close` and `discard`. Without
     * MLEAK_IO_ATOMIC, the library makes an atomic write out of MLEAK_IO_REPLACE, `rename` and `remove`.
     * Copying into the file system is an atomic write.
     */
    uint32_t open_flags;

    /* ---- Open files. One thread at a time uses a file, except that any number may `read`. ---- */

    /* Sets `*file` to anything that the members below need. `path` is valid until the file is released. */
    mleak_io_code (*open)(void *context, const char *path, unsigned flags, void **file,
                          struct mleak_io_error *error);
    /* `size` is not 0. `*count` arrives as 0, and stays so only at or past the end. A short read is fine. */
    mleak_io_code (*read)(void *file, uint64_t offset, void *buffer, size_t size, size_t *count,
                          struct mleak_io_error *error);
    /* Writes everything or fails. With MLEAK_IO_APPEND it writes at the end, whatever `offset` is. */
    mleak_io_code (*write)(void *file, uint64_t offset, const void *data, size_t size,
                           struct mleak_io_error *error);
    /* With all that was written. Without it, `stat` is asked. */
    mleak_io_code (*size)(void *file, uint64_t *size, struct mleak_io_error *error);
    /* Lets others see what was written; `durable` also waits for the disk. Without it, that is a given. */
    mleak_io_code (*flush)(void *file, bool durable, struct mleak_io_error *error);
    mleak_io_code (*truncate)(void *file, uint64_t size, struct mleak_io_error *error);
    /* False if each read or write must start where the last one ended. Without it, every file can seek. */
    bool (*seekable)(void *file);
    /* Commits what was written and releases the file, even if it fails. Without it, there is nothing to do.
     */
    mleak_io_code (*close)(void *file, struct mleak_io_error *error);
    /*
     * Releases the file and commits nothing more. A forked child discards its copies of the parent's files,
     * which must do the parent no harm. Without it, `close` is called.
     */
    void (*discard)(void *file);

    /* ---- Paths. A missing one is NOT_FOUND. ---- */

    /* Follows links, and then must give `inode`, by which a walk finds cycles. `stat` arrives zeroed. */
    mleak_io_code (*stat)(void *context, const char *path, struct mleak_io_stat *stat,
                          struct mleak_io_error *error);
    /*
     * Calls `visit(listing, ...)` for each entry of a directory. It may leave out those whose names do not
     * start with `prefix`; the library drops them, and "." and "..". A path that is a file is NOT_FOUND.
     */
    mleak_io_code (*list)(void *context, const char *path, const char *prefix, mleak_io_entry_visitor visit,
                          void *listing, struct mleak_io_error *error);
    /* These three are as the calls of <mleak/io.h>. Without `parents`, anything there is ALREADY_EXISTS. */
    mleak_io_code (*mkdir)(void *context, const char *path, bool parents, struct mleak_io_error *error);
    mleak_io_code (*remove)(void *context, const char *path, struct mleak_io_error *error);
    mleak_io_code (*rmtree)(void *context, const char *path, struct mleak_io_error *error);
    /* Both paths have the same scheme. Without `overwrite`, anything at `to` is ALREADY_EXISTS. */
    mleak_io_code (*rename)(void *context, const char *from, const char *to, bool overwrite,
                            struct mleak_io_error *error);
    /* As `rename`, for one file. Without it, or if it says UNIMPLEMENTED, the file is read and written. */
    mleak_io_code (*copy)(void *context, const char *from, const char *to, bool overwrite,
                          struct mleak_io_error *error);
};

/*
 * Serves the paths that start with "SCHEME://" from now on. A scheme is a letter, followed by any letters,
 * digits and dots; case counts. One table may serve several schemes, which are then separate file systems.
 *
 * `scheme` and `filesystem` are copied. The functions and `context` must last as long as the process, since a
 * scheme cannot be removed. A forked child keeps it. Any thread may register at any time.
 *
 * ALREADY_EXISTS: the scheme is taken. INVALID_ARGUMENT: it is malformed, or the table lacks something.
 * UNIMPLEMENTED: the table is from a newer release than the library.
 */
mleak_io_code mleak_io_register_filesystem(const char *scheme, const struct mleak_io_filesystem *filesystem,
                                           void *context, struct mleak_io_error *error);

/* Describes a failure as "PATH; REASON", and returns `code`. */
__attribute__((format(printf, 4, 5))) mleak_io_code
mleak_io_fail(struct mleak_io_error *error, mleak_io_code code, const char *path, const char *format, ...);

/* The same, with the code and the reason that the local file system gives for this errno. */
mleak_io_code mleak_io_fail_errno(struct mleak_io_error *error, const char *path, int number);

/*
 * CANCELLED if the user wants out, as with Ctrl-C in Python. Ask about every 100 ms of a wait, on the thread
 * that called the member, and hold no lock: the interrupt handler may run any code.
 */
mleak_io_code mleak_io_check_interrupt(const char *path, struct mleak_io_error *error);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
