/*
 * An open file: a handle, perhaps a codec, and buffers.
 *
 * `position` is where the user stands, in uncompressed bytes. `input` holds the bytes that start there, and
 * `output` those that end there; at most one of the two holds any. Buffers start empty and grow with use, so
 * a small file costs little.
 */
#ifndef MLEAK_IO_STREAM_FILE_H
#define MLEAK_IO_STREAM_FILE_H

#include "io/base/buffer.h"
#include "io/base/filesystem.h"
#include "io/stream/codec.h"

#include <assert.h>

enum {
    FIRST_BUFFER = 16 << 10,
    COMPRESSED_BUFFER = 64 << 10,
    UNBUFFERED_SIZE = 32 << 10, /* from this size, a copy costs more than a further call to the file system */
};

struct mleak_io_file {
    struct buffer input, output;
    uint64_t position;
    struct mleak_io_options options;
    unsigned flags;
    const struct filesystem *filesystem;
    struct handle *handle;
    size_t read_ahead;
    size_t last_item; /* the size of the last line or record */
    bool is_writing;  /* it has written since it last read or sought */

    struct codec *codec;
    struct buffer compressed;   /* compressed bytes */
    uint64_t compressed_offset; /* how many of them were read or written */
    bool stopped_at_flush;      /* the last read met the end of the file at CODEC_AT_FLUSH */

    /* Of a write or of the decoder. Every later call that depends on it fails the same way. */
    struct mleak_io_error failure;
    char path[];
};

static inline mleak_io_code file_report_failure(const struct mleak_io_file *file,
                                                struct mleak_io_error *error)
{
    if (file->failure.code && error)
        *error = file->failure;
    return file->failure.code;
}

static inline mleak_io_code file_fail_direction(const struct mleak_io_file *file, const char *direction,
                                                struct mleak_io_error *error)
{
    io_describe(error, MLEAK_IO_PERMISSION_DENIED, file->path, "File isn't open for %s", direction);
    if (error)
        error->system_error = EBADF;
    return MLEAK_IO_PERMISSION_DENIED;
}

static inline bool file_is_seekable(const struct mleak_io_file *file)
{
    if (file->codec && (file->flags & MLEAK_IO_WRITE))
        return false;
    return !file->filesystem->seekable || file->filesystem->seekable(file->handle);
}

/* Reads until `input` holds `wanted` bytes or the file ends. What it got stays there after a failure. */
mleak_io_code file_fill(struct mleak_io_file *file, size_t wanted, struct mleak_io_error *error);

static inline const char *file_take(struct mleak_io_file *file, size_t size)
{
    assert(size <= buffer_held(&file->input) && !buffer_held(&file->output));
    const char *data = file->input.data + file->input.start;
    file->input.start += size;
    file->position += size;
    return data;
}

/* Empties `output`, and brings the encoder to `goal`. */
mleak_io_code file_drain(struct mleak_io_file *file, enum codec_goal goal, struct mleak_io_error *error);

/* As filesystem.read, through the decoder. */
mleak_io_code file_decode(struct mleak_io_file *file, char *buffer, size_t size, size_t *count,
                          struct mleak_io_error *error);
mleak_io_code file_encode(struct mleak_io_file *file, const char *data, size_t size, enum codec_goal goal,
                          struct mleak_io_error *error);
void file_restart_decoder(struct mleak_io_file *file);

#endif
