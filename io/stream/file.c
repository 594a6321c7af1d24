/* Opening and closing. */
#include "io/stream/file.h"

#include "io/schemes/schemes.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum { DEFAULT_BUFFER = 256 << 10, LARGEST_BUFFER = 64 << 20 };

static enum mleak_io_compression compression_by_suffix(const char *path)
{
    static const struct {
        const char *suffix;
        enum mleak_io_compression compression;
    } known[] = {{".gz", MLEAK_IO_GZIP},   {".gzip", MLEAK_IO_GZIP}, {".zz", MLEAK_IO_ZLIB},
                 {".zlib", MLEAK_IO_ZLIB}, {".zst", MLEAK_IO_ZSTD},  {".zstd", MLEAK_IO_ZSTD}};
    const char *suffix = strrchr(path, '.');
    for (size_t i = 0; suffix && i < sizeof known / sizeof *known; i++)
        if (strcasecmp(suffix, known[i].suffix) == 0)
            return known[i].compression;
    return MLEAK_IO_PLAIN;
}

static const char *why_invalid(unsigned flags, const struct mleak_io_options *options)
{
    if (flags >= MLEAK_IO_RANDOM << 1 || !(flags & (MLEAK_IO_READ | MLEAK_IO_WRITE)))
        return "the flags must include MLEAK_IO_READ or MLEAK_IO_WRITE, and nothing unknown";
    if ((flags & MLEAK_IO_RANDOM) && flags != (MLEAK_IO_READ | MLEAK_IO_RANDOM))
        return "MLEAK_IO_RANDOM goes with MLEAK_IO_READ alone";
    if (!(flags & MLEAK_IO_WRITE) && (flags & ~MLEAK_IO_RANDOM) != MLEAK_IO_READ)
        return "creating, truncating and appending need MLEAK_IO_WRITE";
    if ((flags & MLEAK_IO_EXCLUSIVE) && !(flags & MLEAK_IO_CREATE))
        return "MLEAK_IO_EXCLUSIVE needs MLEAK_IO_CREATE";
    if ((flags & MLEAK_IO_ATOMIC) && (flags & (MLEAK_IO_REPLACE | MLEAK_IO_APPEND)) != MLEAK_IO_REPLACE)
        return "only a file that is written anew can be atomic";
    if ((unsigned)options->compression > MLEAK_IO_ZSTD)
        return "unknown compression";
    if (options->compression && (flags & MLEAK_IO_READ) && (flags & MLEAK_IO_WRITE))
        return "a compressed file is open for reading or for writing, not both";
    return NULL;
}

static mleak_io_code resolve_options(const char *path, unsigned flags, const struct mleak_io_options *given,
                                     struct mleak_io_options *options, struct mleak_io_error *error)
{
    *options = (struct mleak_io_options)MLEAK_IO_OPTIONS_INIT;
    if (given && given->struct_size <= offsetof(struct mleak_io_options, strict))
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, path, "options must start as MLEAK_IO_OPTIONS_INIT");
    if (given)
        memcpy(options, given, smaller(given->struct_size, sizeof *options));
    if (options->compression == MLEAK_IO_BY_SUFFIX)
        options->compression = compression_by_suffix(path);
    options->buffer_size =
        options->buffer_size ? smaller(options->buffer_size, LARGEST_BUFFER) : DEFAULT_BUFFER;
    /* No sum of a length and its frame can then overflow. */
    options->limit = smaller(options->limit, PTRDIFF_MAX / 2);
    const char *reason = why_invalid(flags, options);
    return reason ? io_fail(error, MLEAK_IO_INVALID_ARGUMENT, path, "%s", reason) : MLEAK_IO_OK;
}

/* The codec comes first, so that bad options cannot cost the file its content. */
static mleak_io_code connect_parts(struct mleak_io_file *file, struct mleak_io_error *error)
{
    if (file->options.compression) {
        IO_TRY((file->options.compression == MLEAK_IO_ZSTD ? zstd_codec : zlib_codec)(
            file->path, &file->options, file->flags & MLEAK_IO_WRITE, &file->codec, error));
        if (!buffer_resize(&file->compressed, COMPRESSED_BUFFER))
            return io_fail_memory(error, file->path);
    }
    struct handle *handle;
    if ((file->flags & MLEAK_IO_RANDOM) && file->filesystem->open_random)
        IO_TRY(file->filesystem->open_random(file->path, &handle, error));
    else
        IO_TRY(file->filesystem->open(file->path, file->flags & ~MLEAK_IO_RANDOM, &handle, error));
    file->handle = handle;
    if ((file->flags & MLEAK_IO_APPEND) && !file->codec)
        return file->filesystem->size(handle, &file->position, error);
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_open(const char *path, unsigned flags, const struct mleak_io_options *options,
                            struct mleak_io_file **opened, struct mleak_io_error *error)
{
    *opened = NULL;
    struct mleak_io_options resolved;
    IO_TRY(resolve_options(path, flags, options, &resolved, error));
    const struct filesystem *filesystem;
    IO_TRY(filesystem_of(path, &filesystem, error));
    size_t path_size = strlen(path) + 1;
    struct mleak_io_file *file = malloc(sizeof *file + path_size);
    if (!file)
        return io_fail_memory(error, path);
    *file = (struct mleak_io_file){.options = resolved, .flags = flags, .filesystem = filesystem};
    memcpy(file->path, path, path_size);
    mleak_io_code code = connect_parts(file, error);
    if (code)
        mleak_io_discard(file);
    else
        *opened = file;
    return code;
}

void mleak_io_discard(struct mleak_io_file *file)
{
    if (!file)
        return;
    if (file->handle)
        file->filesystem->discard(file->handle);
    if (file->codec)
        file->codec->destroy(file->codec);
    buffer_release(&file->input);
    buffer_release(&file->output);
    buffer_release(&file->compressed);
    free(file);
}

mleak_io_code mleak_io_close(struct mleak_io_file *file, struct mleak_io_error *error)
{
    if (!file)
        return MLEAK_IO_OK;
    mleak_io_code code = file->flags & MLEAK_IO_WRITE ? file_drain(file, CODEC_FINISH, error) : MLEAK_IO_OK;
    if (!code) {
        code = file->filesystem->close(file->handle, error);
        file->handle = NULL;
    }
    mleak_io_discard(file);
    return code;
}

enum mleak_io_compression mleak_io_compression_of(const struct mleak_io_file *file)
{
    return file->options.compression;
}
