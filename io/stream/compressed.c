/* Moves bytes between a codec and the file system. */
#include "io/stream/file.h"

#include <inttypes.h>

static void remember_fault(struct mleak_io_file *file, enum codec_result result)
{
    if (result == CODEC_NO_MEMORY)
        io_fail_memory(&file->failure, file->path);
    else
        io_describe(&file->failure, MLEAK_IO_DATA_LOSS, file->path,
                    "corrupted %s stream near offset %" PRIu64 " of the file: %s", file->codec->name,
                    file->compressed_offset - buffer_held(&file->compressed), file->codec->fault);
}

static mleak_io_code reach_end(struct mleak_io_file *file, struct mleak_io_error *error)
{
    if (file->codec->locate && !file->codec->locate(file->codec))
        return io_fail_memory(error, file->path);
    /* An empty file is what a writer leaves until its first flush. */
    if (file->codec->position == CODEC_BETWEEN_MEMBERS && (file->compressed_offset || !file->options.strict))
        return MLEAK_IO_OK;
    file->stopped_at_flush = file->codec->position == CODEC_AT_FLUSH;
    return io_fail(error, MLEAK_IO_DATA_LOSS, file->path,
                   "truncated %s stream at offset %" PRIu64 " of the file: it was cut short, or never closed",
                   file->codec->name, file->compressed_offset);
}

mleak_io_code file_decode(struct mleak_io_file *file, char *buffer, size_t size, size_t *count,
                          struct mleak_io_error *error)
{
    struct buffer *compressed = &file->compressed;
    file->stopped_at_flush = false;
    *count = 0;
    while (!file->failure.code && *count < size) {
        struct transfer transfer = {compressed->data + compressed->start, buffer_held(compressed),
                                    buffer + *count, size - *count};
        enum codec_result result = file->codec->run(file->codec, &transfer, CODEC_CONSUME);
        compressed->start = compressed->end - transfer.input_size;
        *count = size - transfer.output_size;
        if (result == CODEC_FAULT || result == CODEC_NO_MEMORY)
            remember_fault(file, result);
        if (result != CODEC_DONE)
            continue;
        if (*count)
            break;
        size_t got;
        buffer_clear(compressed);
        IO_TRY(file->filesystem->read(file->handle, file->compressed_offset, compressed->data,
                                      compressed->capacity, &got, error));
        if (!got)
            return reach_end(file, error);
        compressed->end = got;
        file->compressed_offset += got;
    }
    /* The good bytes go first, and the next call reports the fault. */
    return *count ? MLEAK_IO_OK : file_report_failure(file, error);
}

void file_restart_decoder(struct mleak_io_file *file)
{
    file->codec->reset(file->codec);
    buffer_clear(&file->compressed);
    buffer_clear(&file->input);
    file->position = file->compressed_offset = 0;
    file->failure.code = MLEAK_IO_OK;
}

mleak_io_code file_encode(struct mleak_io_file *file, const char *data, size_t size, enum codec_goal goal,
                          struct mleak_io_error *error)
{
    struct transfer transfer = {.input = data ? data : "", .input_size = size};
    enum codec_result result;
    do {
        transfer.output = file->compressed.data;
        transfer.output_size = file->compressed.capacity;
        result = file->codec->run(file->codec, &transfer, goal);
        if (result == CODEC_NO_MEMORY)
            return io_fail_memory(error, file->path);
        if (result == CODEC_FAULT)
            return io_fail(error, MLEAK_IO_INTERNAL, file->path, "%s: %s", file->codec->name,
                           file->codec->fault);
        size_t produced = file->compressed.capacity - transfer.output_size;
        if (produced)
            IO_TRY(file->filesystem->write(file->handle, file->compressed_offset, file->compressed.data,
                                           produced, error));
        file->compressed_offset += produced;
    } while (result == CODEC_MORE);
    return MLEAK_IO_OK;
}
