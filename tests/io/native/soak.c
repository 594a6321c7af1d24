/* Usage: io_soak [OPERATIONS]. Mixes every call, failing ones too, and requires that nothing is left. */
#include "support.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FILES = 8, DEFAULT_OPERATIONS = 60000, LARGEST_OFFSET = 40000 };

static struct mleak_io_file *files[FILES];
static struct mleak_io_error error;
static char buffer[SAMPLE_SIZE];

#define ANY(choices) (choices)[pick(sizeof(choices) / sizeof *(choices))]

static const char *any_path(char path[PATH_MAX])
{
    static const char *const roots[] = {"", "", "", "", "ram://", "ram://", "ram://", "ram://", "unknown://"};
    static const char *const names[] = {"a", "b",   "c.gz", "e.zst", "f.zz", "a",         "b",
                                        "d", "d/a", "d/d",  "d/d/b", "a/b",  "missing/a", "d/../b"};
    stpcpy(stpcpy(path, ANY(roots)), ANY(names));
    return path;
}

static size_t any_size(void)
{
    return pick(500) ? pick(300) : pick(SAMPLE_SIZE / 2);
}

static mleak_io_code open_any(struct mleak_io_file **file)
{
    static const unsigned modes[] = {MLEAK_IO_READ,
                                     MLEAK_IO_READ,
                                     MLEAK_IO_READ,
                                     MLEAK_IO_REPLACE,
                                     MLEAK_IO_REPLACE | MLEAK_IO_READ,
                                     MLEAK_IO_REPLACE | MLEAK_IO_EXCLUSIVE,
                                     MLEAK_IO_WRITE | MLEAK_IO_READ,
                                     MLEAK_IO_WRITE | MLEAK_IO_CREATE | MLEAK_IO_APPEND};
    char path[PATH_MAX];
    struct mleak_io_options options = compressed_with(pick(4) ? MLEAK_IO_BY_SUFFIX : MLEAK_IO_PLAIN);
    options.limit = pick(8) ? options.limit : 50;
    options.buffer_size = pick(4) ? 0 : 64 + pick(1000);
    unsigned flags = ANY(modes) | (pick(50) ? 0 : MLEAK_IO_ATOMIC);
    if (!pick(50))
        return mleak_io_open("/dev/full", MLEAK_IO_WRITE, &options, file, &error);
    return mleak_io_open(any_path(path), flags, &options, file, &error);
}

static mleak_io_code use_file(struct mleak_io_file **slot)
{
    struct mleak_io_file *file = *slot;
    const char *data;
    size_t count;
    bool found;
    switch (file ? pick(16) : 16) {
    case 0:
        *slot = NULL;
        return mleak_io_close(file, &error);
    case 1:
        if (pick(4))
            return mleak_io_size(file, &(uint64_t){0}, &error);
        *slot = NULL;
        mleak_io_discard(file);
        return MLEAK_IO_OK;
    case 2:
    case 3:
        return mleak_io_write(file, sample(), any_size(), &error);
    case 4:
    case 5:
        return mleak_io_write_record(file, sample(), any_size(), &error);
    case 6:
        return mleak_io_flush(file, &error);
    case 7:
        return mleak_io_read(file, buffer, any_size(), &count, &error);
    case 8:
        return mleak_io_read_at(file, pick(LARGEST_OFFSET), buffer, any_size(), &count, &error);
    case 9:
        return mleak_io_read_line(file, pick(2) ? SAMPLE_SIZE : pick(20), &data, &count, &error);
    case 10:
        return mleak_io_read_record(file, &data, &count, &error);
    case 11:
        mleak_io_peek_record(file, &found, &count, &error);
        return mleak_io_read_record_into(file, buffer, count, &error);
    case 12:
        return mleak_io_peek(file, any_size(), &data, &count, &error);
    case 13:
        return mleak_io_seek(file, (int64_t)pick(300) - 100, (int)pick(4), &error);
    case 14:
        return mleak_io_seek(file, 0, SEEK_SET, &error);
    case 15:
        return mleak_io_truncate(file, pick(LARGEST_OFFSET), &error);
    default:
        return open_any(slot);
    }
}

static enum mleak_io_step step_at_random(const struct mleak_io_entry *entry, void *context)
{
    (void)entry, (void)context;
    return pick(4) ? MLEAK_IO_CONTINUE : pick(2) ? MLEAK_IO_SKIP : MLEAK_IO_STOP;
}

static mleak_io_code use_path(struct mleak_io_listing *listing)
{
    static const char *const patterns[] = {"*", "ram://*/[a-c]", "**/b", "ram://**", "d/?/",
                                           "[", "unknown://*"};
    char path[PATH_MAX], other[PATH_MAX];
    any_path(path);
    switch (pick(10)) {
    case 0:
        return mleak_io_stat(path, &(struct mleak_io_stat){0}, &error);
    case 1:
        return mleak_io_exists(path, &(bool){false}, &error);
    case 2:
        return mleak_io_mkdir(pick(8) ? "d/d" : path, pick(2), &error);
    case 3:
        return mleak_io_remove(path, &error);
    case 4:
        return mleak_io_rmtree(path, &error);
    case 5:
        /* A copy from ram:// to the disk waits for the disk, so it is rare. */
        any_path(other);
        return mleak_io_copy(path, strchr(path, ':') && pick(50) ? "ram://b" : other, pick(2), &error);
    case 6:
        return mleak_io_rename(path, any_path(other), pick(2), &error);
    case 7:
        return mleak_io_list(path, listing, &error);
    case 8:
        return mleak_io_glob(ANY(patterns), pick(2), listing, &error);
    default:
        return mleak_io_walk(pick(2) ? path : ".", step_at_random, NULL, &error);
    }
}

int main(int count, char **arguments)
{
    long operations = count > 1 ? strtol(arguments[1], NULL, 10) : DEFAULT_OPERATIONS, failures = 0;
    enter_scratch_folder();
    int descriptors = open_descriptors();
    for (long i = 0; i < operations; i++) {
        struct mleak_io_listing listing = {0};
        error.code = MLEAK_IO_OK;
        mleak_io_code code = pick(4) ? use_file(&files[pick(FILES)]) : use_path(&listing);
        REQUIRE(!code || (error.code == code && strstr(error.message, "; ")));
        REQUIRE(mleak_io_memory() < FILES * (4 << 20));
        failures += code != MLEAK_IO_OK;
        mleak_io_free_listing(&listing);
    }
    for (int i = 0; i < FILES; i++)
        mleak_io_close(files[i], NULL);
    REQUIRE(!mleak_io_rmtree("ram://", NULL));
    REQUIRE(open_descriptors() == descriptors && mleak_io_memory() == 0);
    REQUIRE(failures > operations / 10 && failures < operations * 9 / 10);
    printf("%ld operations, %ld of which failed\n", operations, failures);
    return 0;
}
