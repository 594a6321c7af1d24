/*
 * libmleak_io: files, folders, compressed streams and TFRecord, with memory that stays flat.
 *
 * Paths are local ones, or start with a scheme: file://HOST/PATH (the host is ignored), ram:// (this
 * process's memory), and whatever else mleak_io_scheme lists.
 *
 * A call that can fail returns MLEAK_IO_OK or a code, and describes a failure in its last argument, which may
 * be NULL. A failed call keeps no memory and no descriptor. Any call may be made from any thread, but a file
 * serves one thread at a time, except for mleak_io_read_at.
 */
#ifndef MLEAK_IO_H
#define MLEAK_IO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Errors ---- */

/* The numbers are those of gRPC and TensorFlow. */
#define MLEAK_IO_CODES(X)                            \
    X(OK, 0, "success")                              \
    X(CANCELLED, 1, "interrupted")                   \
    X(UNKNOWN, 2, "unknown error")                   \
    X(INVALID_ARGUMENT, 3, "invalid argument")       \
    X(DEADLINE_EXCEEDED, 4, "timed out")             \
    X(NOT_FOUND, 5, "not found")                     \
    X(ALREADY_EXISTS, 6, "already exists")           \
    X(PERMISSION_DENIED, 7, "permission denied")     \
    X(RESOURCE_EXHAUSTED, 8, "resource exhausted")   \
    X(FAILED_PRECONDITION, 9, "failed precondition") \
    X(ABORTED, 10, "aborted")                        \
    X(OUT_OF_RANGE, 11, "out of range")              \
    X(UNIMPLEMENTED, 12, "not supported")            \
    X(INTERNAL, 13, "internal error")                \
    X(UNAVAILABLE, 14, "unavailable")                \
    X(DATA_LOSS, 15, "data loss")                    \
    X(UNAUTHENTICATED, 16, "unauthenticated")

#define MLEAK_IO_ENUMERATOR(name, number, text) MLEAK_IO_##name = (number),
typedef enum { MLEAK_IO_CODES(MLEAK_IO_ENUMERATOR) } mleak_io_code;
#undef MLEAK_IO_ENUMERATOR

/* It has a meaning only after a call has failed. It owns nothing. */
struct mleak_io_error {
    mleak_io_code code;
    int system_error;   /* the errno behind it, or 0 */
    char message[1024]; /* "PATH; REASON" */
};

const char *mleak_io_code_text(mleak_io_code code);

/*
 * `interrupted` is asked, on the calling thread, when a signal breaks a wait and now and then during long
 * work. If it returns true, the call fails with CANCELLED. One handler serves the process; NULL removes it.
 */
void mleak_io_set_interrupt_handler(bool (*interrupted)(void));

/* ---- Files ---- */

enum {
    MLEAK_IO_READ = 1 << 0,
    MLEAK_IO_WRITE = 1 << 1,     /* needed by the next five */
    MLEAK_IO_CREATE = 1 << 2,    /* make the file if it is missing */
    MLEAK_IO_TRUNCATE = 1 << 3,  /* empty it */
    MLEAK_IO_APPEND = 1 << 4,    /* every write goes to the end */
    MLEAK_IO_EXCLUSIVE = 1 << 5, /* with CREATE: fail with ALREADY_EXISTS if it is there */
    /* With REPLACE: the path keeps its old content until mleak_io_close has put the new one on the disk. */
    MLEAK_IO_ATOMIC = 1 << 6,
    /*
     * With READ alone, for reads at scattered offsets. An object store is then asked nothing until the first
     * read, so that is where a missing file fails, and only for the range that is wanted.
     */
    MLEAK_IO_RANDOM = 1 << 7,
    MLEAK_IO_REPLACE = MLEAK_IO_WRITE | MLEAK_IO_CREATE | MLEAK_IO_TRUNCATE,
};

enum mleak_io_compression {
    MLEAK_IO_PLAIN,
    MLEAK_IO_ZLIB,
    MLEAK_IO_GZIP,
    MLEAK_IO_ZSTD,
    MLEAK_IO_BY_SUFFIX, /* .gz .gzip, .zz .zlib, .zst .zstd, in either case; otherwise plain */
};

#define MLEAK_IO_DEFAULT INT32_MIN
#define MLEAK_IO_DEFAULT_LIMIT ((uint64_t)1 << 30)

/* Start from MLEAK_IO_OPTIONS_INIT. Later releases may add fields at the end. */
struct mleak_io_options {
    uint32_t struct_size;
    enum mleak_io_compression compression;
    int32_t level; /* of the chosen compression */
    /* zlib's own. window_bits is 8 to 15, or negative for raw deflate. flush_mode ends each full buffer. */
    int32_t window_bits, memory_level, strategy, flush_mode;
    uint32_t buffer_size; /* the most to read ahead or hold back, up to 64 MiB; 0 means 256 KiB */
    uint64_t limit;       /* the longest record or line that may be read, in bytes */
    /* Records: a compressed file that its writer has not closed is DATA_LOSS, even at a flush. */
    bool strict;
};

#define MLEAK_IO_OPTIONS_INIT                                                                      \
    {                                                                                              \
        sizeof(struct mleak_io_options), MLEAK_IO_PLAIN, MLEAK_IO_DEFAULT, MLEAK_IO_DEFAULT,       \
            MLEAK_IO_DEFAULT, MLEAK_IO_DEFAULT, MLEAK_IO_DEFAULT, 0, MLEAK_IO_DEFAULT_LIMIT, false \
    }

struct mleak_io_file;

/*
 * `options` may be NULL. A compressed file is open for reading or for writing, never both; its offsets count
 * uncompressed bytes. Release the file with mleak_io_close or mleak_io_discard.
 */
mleak_io_code mleak_io_open(const char *path, unsigned flags, const struct mleak_io_options *options,
                            struct mleak_io_file **file, struct mleak_io_error *error);

/*
 * Writes what is left and releases the file, even if that fails. After any failed write it fails too, so
 * checking this call alone is enough; an atomic file is then dropped. NULL is allowed.
 */
mleak_io_code mleak_io_close(struct mleak_io_file *file, struct mleak_io_error *error);

/* Releases the file without writing what is left. An atomic file leaves no trace. NULL is allowed. */
void mleak_io_discard(struct mleak_io_file *file);

/*
 * `*count` is less than `size` only at the end, or on failure, when it counts the good bytes before the
 * fault. The end is never final: once the file has grown, any kind of read goes on where it stopped.
 */
mleak_io_code mleak_io_read(struct mleak_io_file *file, void *buffer, size_t size, size_t *count,
                            struct mleak_io_error *error);

/* Returns as soon as it has anything. `*count` is 0 only at the end. */
mleak_io_code mleak_io_read_some(struct mleak_io_file *file, void *buffer, size_t size, size_t *count,
                                 struct mleak_io_error *error);

/* Leaves the position alone, and sees only writes that were flushed. Not for compressed files. */
mleak_io_code mleak_io_read_at(struct mleak_io_file *file, uint64_t offset, void *buffer, size_t size,
                               size_t *count, struct mleak_io_error *error);

/*
 * The next three lend `*data` until the next call on the file.
 *
 * Peek shows at least `wanted` bytes, or all that are left, without moving the position.
 */
mleak_io_code mleak_io_peek(struct mleak_io_file *file, size_t wanted, const char **data, size_t *size,
                            struct mleak_io_error *error);

/* Up to and including the next '\n', but `most` bytes at most (SIZE_MAX: any). `*size` is 0 at the end. */
mleak_io_code mleak_io_read_line(struct mleak_io_file *file, size_t most, const char **data, size_t *size,
                                 struct mleak_io_error *error);

/*
 * The next TFRecord; `*data` is NULL at the end. One that is cut short, corrupt or over the limit is
 * DATA_LOSS, with its offset in the message, and the position stays before it.
 */
mleak_io_code mleak_io_read_record(struct mleak_io_file *file, const char **data, size_t *size,
                                   struct mleak_io_error *error);

/*
 * The same in two steps, for a caller with memory of its own, which saves a large record a copy. The first
 * checks the next header and does not move. It gives a size over MLEAK_IO_TRUSTED_RECORD only if the bytes
 * are really there.
 */
#define MLEAK_IO_TRUSTED_RECORD (16 << 20)
mleak_io_code mleak_io_peek_record(struct mleak_io_file *file, bool *found, size_t *size,
                                   struct mleak_io_error *error);
mleak_io_code mleak_io_read_record_into(struct mleak_io_file *file, void *buffer, size_t size,
                                        struct mleak_io_error *error);

mleak_io_code mleak_io_write(struct mleak_io_file *file, const void *data, size_t size,
                             struct mleak_io_error *error);
mleak_io_code mleak_io_write_record(struct mleak_io_file *file, const void *data, size_t size,
                                    struct mleak_io_error *error);

/*
 * For callers that must not block, or that drop a lock around I/O: what can be read, and how much can be
 * written, without the file system or a compressor. A record takes MLEAK_IO_RECORD_FRAME more than its data.
 */
size_t mleak_io_buffered(const struct mleak_io_file *file, const char **data);
size_t mleak_io_room(const struct mleak_io_file *file);
#define MLEAK_IO_RECORD_FRAME 16

/* As mleak_io_read_line, if the next line is buffered whole. Otherwise it gives 0, and does not move. */
size_t mleak_io_read_buffered_line(struct mleak_io_file *file, size_t most, const char **data);

/*
 * Hands all that was written, compressed or not, to the file system. Sync also waits for the disk. A plain
 * file forgets what it has read ahead, and so sees what others have written since.
 */
mleak_io_code mleak_io_flush(struct mleak_io_file *file, struct mleak_io_error *error);
mleak_io_code mleak_io_sync(struct mleak_io_file *file, struct mleak_io_error *error);

/*
 * `whence` is SEEK_SET, SEEK_CUR or SEEK_END. A compressed file seeks by decompressing, from the start if it
 * must go back, and stops at its end. Compressed writers, pipes and uploads cannot seek.
 */
mleak_io_code mleak_io_seek(struct mleak_io_file *file, int64_t offset, int whence,
                            struct mleak_io_error *error);
uint64_t mleak_io_tell(const struct mleak_io_file *file);
bool mleak_io_seekable(struct mleak_io_file *file);

/* The bytes stored, so the compressed size of a compressed file. */
mleak_io_code mleak_io_size(struct mleak_io_file *file, uint64_t *size, struct mleak_io_error *error);
mleak_io_code mleak_io_truncate(struct mleak_io_file *file, uint64_t size, struct mleak_io_error *error);

/* What the file uses, with MLEAK_IO_BY_SUFFIX settled. */
enum mleak_io_compression mleak_io_compression_of(const struct mleak_io_file *file);

/* Bytes that the buffers and compressors of all open files occupy, filled or not. */
size_t mleak_io_memory(void);

/* Start with a `crc` of 0, and pass the result back in to go on. */
uint32_t mleak_io_crc32c(uint32_t crc, const void *data, size_t size);

/* ---- Paths ---- */

struct mleak_io_stat {
    uint64_t size;
    int64_t mtime_nsec;
    uint64_t device, inode; /* both 0 where files have no identity apart from their path */
    bool is_directory;
};

/* Both follow links. Exists fails only when it cannot tell, as when a server does not answer. */
mleak_io_code mleak_io_stat(const char *path, struct mleak_io_stat *stat, struct mleak_io_error *error);
mleak_io_code mleak_io_exists(const char *path, bool *exists, struct mleak_io_error *error);

/* With `parents`, it makes those too, and a directory that is already there is no error. */
mleak_io_code mleak_io_mkdir(const char *path, bool parents, struct mleak_io_error *error);

/* Remove takes a file or a link. Rmtree takes anything, and never follows a link. */
mleak_io_code mleak_io_remove(const char *path, struct mleak_io_error *error);
mleak_io_code mleak_io_rmtree(const char *path, struct mleak_io_error *error);

/*
 * Removes files and links, of any schemes; an object store takes 1,000 in a request. One that is missing is
 * no error. A directory stays: it is FAILED_PRECONDITION, except in a store, which takes it for a missing
 * file. After a failure, any of the others may be gone or still there.
 */
mleak_io_code mleak_io_remove_all(const char *const *paths, size_t count, struct mleak_io_error *error);

/* Copy takes one file, between any two schemes, but never onto itself. Rename stays in one file system. */
mleak_io_code mleak_io_copy(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);
mleak_io_code mleak_io_rename(const char *from, const char *to, bool overwrite, struct mleak_io_error *error);

struct mleak_io_entry {
    char *name;
    bool is_directory; /* or a link to one */
    bool is_link;
};

/* Empty after a failure; otherwise release it with mleak_io_free_listing. */
struct mleak_io_listing {
    struct mleak_io_entry *entries;
    size_t count, capacity;
};

void mleak_io_free_listing(struct mleak_io_listing *listing);

/* The names in a directory, in its own order. */
mleak_io_code mleak_io_list(const char *path, struct mleak_io_listing *listing, struct mleak_io_error *error);

struct mleak_io_scan_entry {
    const char *path; /* whole */
    /* Of a link's target. Both are 0 for a link to nothing, and for a directory in an object store. */
    uint64_t size;
    int64_t mtime_nsec;
    bool is_directory; /* or a link to one */
    bool is_link;
};

struct mleak_io_scan;

/*
 * A listing with sizes and times, a batch at a time. With `recursive` it has everything below `path`, each
 * directory before its content, and follows no link. An object store takes one request for each batch, and
 * only that batch is held; other file systems hold the names of each directory that the scan is in.
 *
 * Next lends `*entries` until the next call on the scan, and `*count` is 0 only at the end. It is the first
 * next that fails as mleak_io_list would. After a failure, the scan can only be closed. Close allows NULL.
 */
mleak_io_code mleak_io_scan_open(const char *path, bool recursive, struct mleak_io_scan **scan,
                                 struct mleak_io_error *error);
mleak_io_code mleak_io_scan_next(struct mleak_io_scan *scan, const struct mleak_io_scan_entry **entries,
                                 size_t *count, struct mleak_io_error *error);
void mleak_io_scan_close(struct mleak_io_scan *scan);

struct mleak_io_tree;

/*
 * For a walk of the caller's own. Tree_list is mleak_io_list, but in an object store it reads ahead below
 * `top`: directories that are listed depth first and in order take one request for 1,000 keys, not one each.
 * It shows this process's changes, and may miss those that others made since it read ahead. A tree serves one
 * thread at a time. Close allows NULL.
 */
mleak_io_code mleak_io_tree_open(const char *top, struct mleak_io_tree **tree, struct mleak_io_error *error);
mleak_io_code mleak_io_tree_list(struct mleak_io_tree *tree, const char *path,
                                 struct mleak_io_listing *listing, struct mleak_io_error *error);
void mleak_io_tree_close(struct mleak_io_tree *tree);

/*
 * The paths that match, sorted. Patterns have * ? [a-z] [!a] [[:upper:]] and \ escapes, and match dot files.
 * One that ends in / matches directories only. With `recursive`, a part that is ** matches any number of
 * directories, links excepted. Missing and unreadable directories match nothing. Repeated slashes are kept,
 * except in an object store, where they count as one.
 */
mleak_io_code mleak_io_glob(const char *pattern, bool recursive, struct mleak_io_listing *matches,
                            struct mleak_io_error *error);

enum mleak_io_step { MLEAK_IO_CONTINUE, MLEAK_IO_SKIP, MLEAK_IO_STOP };

/*
 * Shows `visit` everything below `top` by its whole path, a directory before its content, which MLEAK_IO_SKIP
 * leaves out. Links are followed, except into a directory that the walk is already in. It reads
 * ahead as mleak_io_tree_list does.
 */
mleak_io_code mleak_io_walk(const char *top,
                            enum mleak_io_step (*visit)(const struct mleak_io_entry *entry, void *context),
                            void *context, struct mleak_io_error *error);

/*
 * The schemes, from index 0 until NULL: "" for plain paths, the others of this build, and then those that
 * were added through <mleak/io_filesystem.h>.
 */
const char *mleak_io_scheme(size_t index);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
