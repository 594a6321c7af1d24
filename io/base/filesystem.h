/*
 * What a file system provides. Buffering, compression, records, glob and walk are built on it.
 *
 * Every path is whole, as the user gave it, scheme included, and may end in a slash. Every `error` may be
 * NULL; fail through io/base/error.h. Any call may come from any thread. "Optional" members may be NULL.
 */
#ifndef MLEAK_IO_BASE_FILESYSTEM_H
#define MLEAK_IO_BASE_FILESYSTEM_H

#include "io/base/error.h"

/* The first member of a file system's own open file. Its `open` fills this in. */
struct handle {
    /* The file system buffers by itself, so the layer above adds only what lines and records need. */
    bool buffers_reads, buffers_writes;
    /* Its `read` asks io_check_interrupt as it goes, so a large one need not be cut into steps. */
    bool checks_interrupts;
};

/* Returning anything but OK ends the listing with that code. `name` is lent, and holds no slash. */
typedef mleak_io_code (*entry_visitor)(void *context, const char *name, bool is_directory, bool is_link,
                                       struct mleak_io_error *error);

/* Part of a store's flat set of keys, listed a page at a time. */
struct key_range {
    const char *directory; /* a whole path */
    const char *prefix;    /* of the names in it */
    bool recursive;        /* or else the keys in a subdirectory come as one, which ends in its slash */
    char *token; /* where the next page starts; NULL before the first and after the last. Free it. */
};

struct key {
    const char *name; /* what follows the directory and its slash; "" for the directory's own marker */
    uint64_t size;
    int64_t mtime_nsec;
};

/* As entry_visitor. `index` says which range the key is in. */
typedef mleak_io_code (*key_visitor)(void *context, size_t index, const struct key *key,
                                     struct mleak_io_error *error);

/* What a store has listed ahead for one walk. */
struct read_ahead;

struct filesystem {
    /*
     * `flags` are the public ones, already checked to make sense; refuse with UNIMPLEMENTED those that cannot
     * be served. `path` stays valid until the handle is released. Nothing is asked before a read, so a reader
     * may put off NOT_FOUND until its first use.
     */
    mleak_io_code (*open)(const char *path, unsigned flags, struct handle **handle,
                          struct mleak_io_error *error);
    /*
     * One thread at a time, usually where the last read ended. `size` is not 0. It may give fewer bytes than
     * asked; it gives 0 only at or past the end.
     */
    mleak_io_code (*read)(struct handle *handle, uint64_t offset, void *buffer, size_t size, size_t *count,
                          struct mleak_io_error *error);
    /* The same for scattered reads, which many threads may make at once, also during a `read`. */
    mleak_io_code (*read_at)(struct handle *handle, uint64_t offset, void *buffer, size_t size, size_t *count,
                             struct mleak_io_error *error);
    /*
     * Writes everything or fails, after which only `discard` follows. `offset` is where the last write ended
     * unless the handle is `seekable`; with MLEAK_IO_APPEND, ignore it.
     */
    mleak_io_code (*write)(struct handle *handle, uint64_t offset, const void *data, size_t size,
                           struct mleak_io_error *error);
    /* Optional. `durable` asks to wait for the disk. */
    mleak_io_code (*flush)(struct handle *handle, bool durable, struct mleak_io_error *error);
    /* For a writer, what the file would hold if it were closed now. Asked at once after opening to append. */
    mleak_io_code (*size)(struct handle *handle, uint64_t *size, struct mleak_io_error *error);
    /* Optional. */
    mleak_io_code (*truncate)(struct handle *handle, uint64_t size, struct mleak_io_error *error);
    /* Optional: without it, every handle can seek. */
    bool (*seekable)(struct handle *handle);
    /* Commits what was written. It releases the handle even when it fails. */
    mleak_io_code (*close)(struct handle *handle, struct mleak_io_error *error);
    /* Releases the handle and commits nothing more. With MLEAK_IO_ATOMIC, the path must be as it was. */
    void (*discard)(struct handle *handle);

    /* Follows links. `stat` arrives zeroed. */
    mleak_io_code (*stat)(const char *path, struct mleak_io_stat *stat, struct mleak_io_error *error);
    /* Optional: without it, `stat` is asked, and only NOT_FOUND means no. */
    mleak_io_code (*exists)(const char *path, bool *exists, struct mleak_io_error *error);
    /*
     * Visits the entries whose names start with `prefix` ("" for all). A missing directory, or a file, is
     * NOT_FOUND; with a prefix, it may count as empty instead. The visitor never calls the file system.
     */
    mleak_io_code (*list)(const char *path, const char *prefix, entry_visitor visit, void *context,
                          struct mleak_io_error *error);
    /* As mleak_io_mkdir. Without `parents`, anything at the path is ALREADY_EXISTS. */
    mleak_io_code (*mkdir)(const char *path, bool parents, struct mleak_io_error *error);
    /* A directory is FAILED_PRECONDITION: io_fail_system(error, path, EISDIR). */
    mleak_io_code (*remove)(const char *path, struct mleak_io_error *error);
    /* A tree or a single file. Nothing at the path is NOT_FOUND. */
    mleak_io_code (*rmtree)(const char *path, struct mleak_io_error *error);
    /*
     * Both paths belong to this file system, though perhaps to different schemes of it. Without `overwrite`,
     * anything at `to` is ALREADY_EXISTS.
     */
    mleak_io_code (*rename)(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);
    /*
     * Optional; as `rename`, for a file, and never with equal paths. If it is absent or returns
     * UNIMPLEMENTED, the bytes go through a reader and an atomic writer.
     */
    mleak_io_code (*copy)(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);

    /* The rest are optional. They are for object stores, where each request costs a round trip. */

    /* In place of `open`, for MLEAK_IO_READ | MLEAK_IO_RANDOM. `open` never sees that flag. */
    mleak_io_code (*open_random)(const char *path, struct handle **handle, struct mleak_io_error *error);
    /* As mleak_io_remove_all, for paths that are all of this file system. */
    mleak_io_code (*remove_all)(const char *const *paths, size_t count, struct mleak_io_error *error);
    /*
     * Fetches the next page of each range, side by side, and visits their keys, one range after another. The
     * keys of a recursive range come in the order of their bytes.
     */
    mleak_io_code (*list_keys)(struct key_range *ranges, size_t count, key_visitor visit, void *context,
                               struct mleak_io_error *error);
    /* As `list`, for a walk from `top`. `*ahead` starts as NULL, and goes to `end_walk` if it has been set.
     */
    mleak_io_code (*list_in_walk)(struct read_ahead **ahead, const char *top, const char *path,
                                  entry_visitor visit, void *context, struct mleak_io_error *error);
    void (*end_walk)(struct read_ahead *ahead);
};

#endif
