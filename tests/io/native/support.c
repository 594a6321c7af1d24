#include "support.h"

#include <dirent.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char scratch[PATH_MAX];

void give_up(const char *condition, const char *file, int line)
{
    fprintf(stderr, "%s:%d: not so: %s\n", file, line, condition);
    abort();
}

static void remove_scratch_folder(void)
{
    mleak_io_rmtree(scratch, NULL);
}

void enter_scratch_folder(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(scratch, sizeof scratch, "%s/mleak-io-XXXXXX", parent ? parent : "/tmp");
    REQUIRE(mkdtemp(scratch) && chdir(scratch) == 0);
    atexit(remove_scratch_folder);
}

int open_descriptors(void)
{
    DIR *directory = opendir("/proc/self/fd");
    REQUIRE(directory);
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

size_t pick(size_t bound)
{
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (state >> 33) % bound;
}

const char *sample(void)
{
    static char text[SAMPLE_SIZE];
    if (!*text)
        for (size_t i = 0; i < sizeof text; i++)
            text[i] = "abcdefghijklmnopqrstuvwxyz .,-\n"[pick(31)];
    return text;
}

struct mleak_io_options compressed_with(enum mleak_io_compression compression)
{
    struct mleak_io_options options = MLEAK_IO_OPTIONS_INIT;
    options.compression = compression;
    options.level = 1;
    return options;
}

void put_file(const char *path, const void *data, size_t size)
{
    struct mleak_io_file *file;
    REQUIRE(!mleak_io_open(path, MLEAK_IO_REPLACE, NULL, &file, NULL));
    mleak_io_write(file, data, size, NULL);
    REQUIRE(!mleak_io_close(file, NULL));
}

bool file_holds(const char *path, const void *data, size_t size)
{
    struct mleak_io_file *file;
    const char *content;
    size_t held;
    REQUIRE(!mleak_io_open(path, MLEAK_IO_READ, NULL, &file, NULL));
    REQUIRE(!mleak_io_peek(file, size + 1, &content, &held, NULL));
    bool is_equal = held == size && memcmp(content, data, size) == 0;
    mleak_io_discard(file);
    return is_equal;
}
