/*
 * The first byte chooses the compression, the buffer and the way of reading. The input is read as a file of
 * records as it is. Then, since checksums stop nearly all such input, its pieces are written as records and
 * the file is damaged: the reader must give only true records, and either all of them or an error.
 */
#include "support.h"

#include <string.h>

#define PATH "ram://fuzz"
enum { HEADER = 4, PIECE = 23, LIMIT = 1 << 16, MOST_RECORDS = 1000 };

static bool reads_into;

static mleak_io_code next_record(struct mleak_io_file *file, const char **data, size_t *size)
{
    static char buffer[LIMIT];
    bool found;
    if (!reads_into)
        return mleak_io_read_record(file, data, size, NULL);
    mleak_io_code code = mleak_io_peek_record(file, &found, size, NULL);
    *data = found ? buffer : NULL;
    return code || !found ? code : mleak_io_read_record_into(file, buffer, *size, NULL);
}

/* Returns how many bytes the records held. With `expected`, they must be those. */
static size_t read_all(const struct mleak_io_options *options, const uint8_t *expected, size_t expected_size,
                       mleak_io_code *code)
{
    struct mleak_io_file *file;
    REQUIRE(!mleak_io_open(PATH, MLEAK_IO_READ, options, &file, NULL));
    const char *data;
    size_t total = 0, size;
    for (int count = 0; count < MOST_RECORDS && !(*code = next_record(file, &data, &size)) && data; count++) {
        REQUIRE(!expected || (total + size <= expected_size && memcmp(data, expected + total, size) == 0));
        total += size;
    }
    REQUIRE(!*code || (*code == MLEAK_IO_DATA_LOSS && next_record(file, &data, &size) == *code));
    mleak_io_discard(file);
    return total;
}

static void write_pieces(const struct mleak_io_options *options, const uint8_t *data, size_t size)
{
    struct mleak_io_file *file;
    REQUIRE(!mleak_io_open(PATH, MLEAK_IO_REPLACE, options, &file, NULL));
    for (size_t done = 0; done < size; done += PIECE)
        mleak_io_write_record(file, data + done, size - done < PIECE ? size - done : PIECE, NULL);
    REQUIRE(!mleak_io_close(file, NULL));
}

/* Returns whether the result is a whole file of fewer records, which nothing can tell from an intact one. */
static bool damage(const uint8_t header[HEADER], bool is_plain)
{
    struct mleak_io_file *file;
    uint64_t size;
    size_t count;
    uint8_t byte;
    REQUIRE(!mleak_io_open(PATH, MLEAK_IO_READ | MLEAK_IO_WRITE, NULL, &file, NULL));
    REQUIRE(!mleak_io_size(file, &size, NULL) && size);
    uint64_t offset = (header[1] * 256U + header[2]) % size;
    bool cuts = header[3] % 2;
    if (cuts) {
        mleak_io_truncate(file, offset, NULL);
    } else {
        REQUIRE(!mleak_io_read_at(file, offset, &byte, 1, &count, NULL));
        byte ^= header[3];
        mleak_io_seek(file, (int64_t)offset, 0, NULL);
        mleak_io_write(file, &byte, 1, NULL);
    }
    REQUIRE(!mleak_io_close(file, NULL));
    return cuts && (!offset || (is_plain && offset % (PIECE + MLEAK_IO_RECORD_FRAME) == 0));
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    if (size <= HEADER || size > PIECE * (MOST_RECORDS - 1))
        return 0;
    struct mleak_io_options options = compressed_with(input[0] % 4);
    options.buffer_size = input[0] & 4 ? 1 + input[0] / 16 : 0;
    options.memory_level = 1;
    options.limit = LIMIT;
    options.strict = true;
    reads_into = input[0] & 8;
    const uint8_t *data = input + HEADER;
    size -= HEADER;

    mleak_io_code code = MLEAK_IO_OK;
    put_file(PATH, data, size);
    read_all(&options, NULL, 0, &code);
    write_pieces(&options, data, size);
    REQUIRE(read_all(&options, data, size, &code) == size && !code);
    bool looks_whole = damage(input, !options.compression);
    REQUIRE(read_all(&options, data, size, &code) == size || code || looks_whole);
    REQUIRE(mleak_io_memory() == 0);
    return 0;
}
