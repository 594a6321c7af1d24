/* TFRecord: a 64-bit length, its checksum, the data, and their checksum, all little-endian. */
#include "io/stream/file.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { LENGTH = sizeof(uint64_t), CHECKSUM = sizeof(uint32_t), HEADER = LENGTH + CHECKSUM };
enum { AFTER_LARGE_RECORD = 1 << 10 };
_Static_assert(HEADER + CHECKSUM == MLEAK_IO_RECORD_FRAME, "the public header states the frame");

/* As it is stored. The format masks it, so that data which holds checksums of its own is checked well. */
static uint32_t checksum_of(const void *data, size_t size)
{
    uint32_t crc = mleak_io_crc32c(0, data, size);
    return htole32(((crc >> 15) | (crc << 17)) + 0xa282ead8U);
}

static bool is_followed_by_checksum(const char *data, size_t size)
{
    uint32_t checksum = checksum_of(data, size);
    return memcmp(data + size, &checksum, CHECKSUM) == 0;
}

mleak_io_code mleak_io_write_record(struct mleak_io_file *file, const void *data, size_t size,
                                    struct mleak_io_error *error)
{
    struct {
        uint64_t length;
        uint32_t checksum;
    } header = {htole64(size), 0};
    header.checksum = checksum_of(&header.length, LENGTH);
    uint32_t checksum = checksum_of(data, size);
    IO_TRY(mleak_io_write(file, &header, HEADER, error));
    IO_TRY(mleak_io_write(file, data, size, error));
    return mleak_io_write(file, &checksum, CHECKSUM, error);
}

/* Adds the record's offset to what the decoder said. */
static mleak_io_code fail_in_stream(const struct mleak_io_file *file, mleak_io_code code,
                                    struct mleak_io_error *error)
{
    if (code == MLEAK_IO_DATA_LOSS && error) {
        size_t used = strlen(error->message);
        snprintf(error->message + used, sizeof error->message - used,
                 " (in the record at offset %" PRIu64 ")", file->position);
    }
    return code;
}

static bool can_go_back(struct mleak_io_file *file)
{
    return !file->codec && mleak_io_seekable(file);
}

static mleak_io_code fail_in_record(struct mleak_io_file *file, const char *fault, const char *detail,
                                    struct mleak_io_error *error)
{
    /* A writer may yet mend the record, so the next attempt reads it afresh. */
    if (can_go_back(file))
        buffer_release(&file->input);
    return io_fail(error, MLEAK_IO_DATA_LOSS, file->path, "%s record at offset %" PRIu64 ": %s", fault,
                   file->position, detail);
}

static mleak_io_code fail_cut(struct mleak_io_file *file, struct mleak_io_error *error)
{
    return fail_in_record(file, "truncated", "the file ends inside its data", error);
}

static mleak_io_code fail_checksum(struct mleak_io_file *file, struct mleak_io_error *error)
{
    return fail_in_record(file, "corrupted", "its data fails the checksum", error);
}

static const char *explain_bad_header(const struct mleak_io_file *file, const char *header)
{
    if (file->position)
        return "its length fails the checksum";
    if (!file->codec && memcmp(header, "\x1f\x8b", 2) == 0)
        return "this looks like a gzip file; read it with the compression GZIP";
    if (!file->codec && memcmp(header, "\x28\xb5\x2f\xfd", 4) == 0)
        return "this looks like a zstd file; read it with the compression ZSTD";
    if (!file->codec && header[0] == 0x78 && (0x7800 + (unsigned char)header[1]) % 31 == 0)
        return "this looks like a zlib file; read it with the compression ZLIB";
    return "its length fails the checksum; is this a TFRecord file?";
}

/* Leaves the header in the buffer. */
static mleak_io_code check_header(struct mleak_io_file *file, bool *found, size_t *size,
                                  struct mleak_io_error *error)
{
    const char *frame;
    *found = false;
    mleak_io_code code = file_fill(file, HEADER, error);
    size_t held = mleak_io_buffered(file, &frame);
    if (!held && (!code || (code == MLEAK_IO_DATA_LOSS && file->stopped_at_flush && !file->options.strict)))
        return MLEAK_IO_OK;
    if (code)
        return fail_in_stream(file, code, error);
    if (held < HEADER)
        return fail_in_record(file, "truncated", "the file ends inside its header", error);
    if (!is_followed_by_checksum(frame, LENGTH))
        return fail_in_record(file, "corrupted", explain_bad_header(file, frame), error);

    uint64_t length;
    memcpy(&length, frame, LENGTH);
    length = le64toh(length);
    if (length > file->options.limit)
        return io_fail(error, MLEAK_IO_DATA_LOSS, file->path,
                       "the record at offset %" PRIu64 " claims %" PRIu64 " bytes, over the limit of %" PRIu64
                       "; raise the limit if that is real",
                       file->position, length, file->options.limit);
    *found = true;
    *size = length;
    return MLEAK_IO_OK;
}

static mleak_io_code buffer_frame(struct mleak_io_file *file, size_t size, struct mleak_io_error *error)
{
    IO_TRY(fail_in_stream(file, file_fill(file, size + MLEAK_IO_RECORD_FRAME, error), error));
    return buffer_held(&file->input) < size + MLEAK_IO_RECORD_FRAME ? fail_cut(file, error) : MLEAK_IO_OK;
}

static mleak_io_code take_from_buffer(struct mleak_io_file *file, size_t size, const char **data,
                                      struct mleak_io_error *error)
{
    IO_TRY(buffer_frame(file, size, error));
    if (!is_followed_by_checksum(file->input.data + file->input.start + HEADER, size))
        return fail_checksum(file, error);
    *data = file_take(file, file->last_item = size + MLEAK_IO_RECORD_FRAME) + HEADER;
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_read_record(struct mleak_io_file *file, const char **data, size_t *size,
                                   struct mleak_io_error *error)
{
    bool found;
    *data = NULL;
    *size = 0;
    IO_TRY(check_header(file, &found, size, error));
    return found ? take_from_buffer(file, *size, data, error) : MLEAK_IO_OK;
}

mleak_io_code mleak_io_peek_record(struct mleak_io_file *file, bool *found, size_t *size,
                                   struct mleak_io_error *error)
{
    *size = 0;
    IO_TRY(check_header(file, found, size, error));
    if (*size <= MLEAK_IO_TRUSTED_RECORD)
        return MLEAK_IO_OK;
    if (!can_go_back(file))
        return buffer_frame(file, *size, error);
    uint64_t end;
    IO_TRY(mleak_io_size(file, &end, error));
    return end < file->position + *size + MLEAK_IO_RECORD_FRAME ? fail_cut(file, error) : MLEAK_IO_OK;
}

static mleak_io_code read_past_buffer(struct mleak_io_file *file, char *buffer, size_t size,
                                      struct mleak_io_error *error)
{
    uint64_t start = file->position;
    file_take(file, HEADER);
    /* Only the checksum and the next header are wanted, should the next record be large too. */
    file->read_ahead = AFTER_LARGE_RECORD;
    uint32_t stored = 0;
    size_t count, checksum_count = 0;
    mleak_io_code code = mleak_io_read(file, buffer, size, &count, error);
    if (!code && count == size)
        code = mleak_io_read(file, &stored, CHECKSUM, &checksum_count, error);
    if (checksum_count == CHECKSUM && stored == checksum_of(buffer, size))
        return MLEAK_IO_OK;
    buffer_clear(&file->input);
    file->position = start;
    return code ? code : checksum_count < CHECKSUM ? fail_cut(file, error) : fail_checksum(file, error);
}

mleak_io_code mleak_io_read_record_into(struct mleak_io_file *file, void *buffer, size_t size,
                                        struct mleak_io_error *error)
{
    bool found;
    size_t length;
    IO_TRY(check_header(file, &found, &length, error));
    if (!found || length != size)
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, file->path,
                       "the size must be the one that mleak_io_peek_record gave");
    if (size >= UNBUFFERED_SIZE && buffer_held(&file->input) < size && can_go_back(file))
        return read_past_buffer(file, buffer, size, error);
    const char *data;
    IO_TRY(take_from_buffer(file, size, &data, error));
    if (size)
        memcpy(buffer, data, size);
    return MLEAK_IO_OK;
}
