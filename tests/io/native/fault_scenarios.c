#include "faults.h"
#include "io/base/error.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { LARGE = 70000 };
static const size_t record_sizes[] = {10, LARGE, 0, 20000};
#define RECORD_COUNT (sizeof record_sizes / sizeof *record_sizes)

static struct mleak_io_file *file;

/* The result lasts for a few calls. */
static const char *at(const char *name)
{
    static char paths[4][PATH_MAX];
    static unsigned used;
    char *path = paths[used++ % 4];
    snprintf(path, PATH_MAX, "%stop/%s", scheme, name);
    return path;
}

static size_t count_matches(const char *pattern)
{
    struct mleak_io_listing listing;
    REQUIRE(!mleak_io_glob(at(pattern), true, &listing, NULL));
    size_t count = listing.count;
    mleak_io_free_listing(&listing);
    return count;
}

static mleak_io_code with_file(unsigned flags, mleak_io_code (*use)(struct mleak_io_error *),
                               struct mleak_io_error *error)
{
    struct mleak_io_options options = compressed_with(compression);
    IO_TRY(mleak_io_open(at("file"), flags, &options, &file, error));
    mleak_io_code code = use(error);
    mleak_io_code closed = mleak_io_close(file, code ? NULL : error);
    return code ? code : closed;
}

/* Ignores every result, since close must report them. */
static mleak_io_code write_records(struct mleak_io_error *error)
{
    for (size_t i = 0; i < RECORD_COUNT; i++) {
        mleak_io_write_record(file, sample(), record_sizes[i], error);
        if (i == 1)
            mleak_io_sync(file, error);
    }
    return MLEAK_IO_OK;
}

static mleak_io_code read_records(struct mleak_io_error *error)
{
    static char copy[LARGE];
    const char *data;
    size_t size;
    for (size_t i = 0; i < RECORD_COUNT; i++) {
        IO_TRY(mleak_io_read_record(file, &data, &size, error));
        REQUIRE(data && size == record_sizes[i] && memcmp(data, sample(), size) == 0);
    }
    IO_TRY(mleak_io_read_record(file, &data, &size, error));
    REQUIRE(!data);
    IO_TRY(mleak_io_seek(file, 0, SEEK_SET, error));
    for (size_t i = 0; i < RECORD_COUNT; i++) {
        IO_TRY(mleak_io_read_record_into(file, copy, record_sizes[i], error));
        REQUIRE(memcmp(copy, sample(), record_sizes[i]) == 0);
    }
    IO_TRY(mleak_io_seek(file, -1000, SEEK_END, error));
    return mleak_io_read_line(file, SIZE_MAX, &data, &size, error);
}

static void put_old(void)
{
    put_file(at("file"), "old", 3);
}

static mleak_io_code overwrite(struct mleak_io_error *error)
{
    return with_file(MLEAK_IO_REPLACE, write_records, error);
}

static void put_records(void)
{
    REQUIRE(!overwrite(NULL));
}

static mleak_io_code read_back(struct mleak_io_error *error)
{
    return with_file(MLEAK_IO_READ, read_records, error);
}

static void check_records(bool succeeded)
{
    REQUIRE(!succeeded || !read_back(NULL));
}

static mleak_io_code replace(struct mleak_io_error *error)
{
    return with_file(MLEAK_IO_REPLACE | MLEAK_IO_ATOMIC, write_records, error);
}

static void check_replaced(bool succeeded)
{
    check_records(succeeded || !file_holds(at("file"), "old", 3));
    REQUIRE(count_matches("*") == 1);
}

static mleak_io_code edit(struct mleak_io_error *error)
{
    char text[4];
    size_t count;
    IO_TRY(mleak_io_write(file, " and more", 9, error));
    IO_TRY(mleak_io_truncate(file, 7, error));
    IO_TRY(mleak_io_read_at(file, 3, text, sizeof text, &count, error));
    REQUIRE(count == 4 && memcmp(text, " and", 4) == 0);
    return MLEAK_IO_OK;
}

static mleak_io_code append(struct mleak_io_error *error)
{
    return with_file(MLEAK_IO_READ | MLEAK_IO_WRITE | MLEAK_IO_APPEND, edit, error);
}

static void check_appended(bool succeeded)
{
    REQUIRE(!succeeded || file_holds(at("file"), "old and", 7));
}

static void put_tree(void)
{
    REQUIRE(!mleak_io_mkdir(at("tree/a/b"), true, NULL));
    put_file(at("tree/a/b/file"), sample(), LARGE);
    put_file(at("tree/file"), "", 0);
    if (*scheme)
        REQUIRE(!mleak_io_mkdir(at("tree/a/up"), false, NULL));
    else
        REQUIRE(symlink("..", at("tree/a/up")) == 0);
}

static enum mleak_io_step count_entry(const struct mleak_io_entry *entry, void *count)
{
    (void)entry;
    ++*(int *)count;
    return MLEAK_IO_CONTINUE;
}

static mleak_io_code expect_count(mleak_io_code code, struct mleak_io_listing *listing, size_t count)
{
    REQUIRE(listing->count == (code ? 0 : count));
    mleak_io_free_listing(listing);
    return code;
}

static mleak_io_code scan_tree(struct mleak_io_error *error)
{
    struct mleak_io_scan *scan;
    IO_TRY(mleak_io_scan_open(at("tree"), true, &scan, error));
    const struct mleak_io_scan_entry *entries;
    size_t count, total = 0;
    mleak_io_code code;
    while (!(code = mleak_io_scan_next(scan, &entries, &count, error)) && count)
        total += count;
    mleak_io_scan_close(scan);
    REQUIRE(code || total == 5);
    return code;
}

static mleak_io_code look(struct mleak_io_error *error)
{
    struct mleak_io_listing listing;
    bool exists;
    int count = 0;
    IO_TRY(mleak_io_exists(at("tree"), &exists, error));
    IO_TRY(mleak_io_walk(at("tree"), count_entry, &count, error));
    REQUIRE(exists && count == 5);
    IO_TRY(scan_tree(error));
    IO_TRY(expect_count(mleak_io_list(at("tree/a"), &listing, error), &listing, 2));
    IO_TRY(expect_count(mleak_io_glob(at("**/file"), true, &listing, error), &listing, 2));
    return expect_count(mleak_io_glob(at("t*/[a-z]/*/"), false, &listing, error), &listing, 2);
}

static void check_tree(bool succeeded)
{
    (void)succeeded;
    REQUIRE(!look(NULL));
}

static mleak_io_code reorganise(struct mleak_io_error *error)
{
    const char *elsewhere = *scheme ? "top/elsewhere" : "ram://elsewhere";
    IO_TRY(mleak_io_mkdir(at("new/deep/er"), true, error));
    IO_TRY(mleak_io_copy(at("tree/a/b/file"), at("new/copy"), false, error));
    IO_TRY(mleak_io_copy(at("new/copy"), elsewhere, false, error));
    IO_TRY(mleak_io_copy(elsewhere, at("new/copy"), true, error));
    IO_TRY(mleak_io_rename(at("new/copy"), at("moved"), false, error));
    IO_TRY(mleak_io_rename(at("moved"), at("new/result"), true, error));
    IO_TRY(mleak_io_remove(at("tree/file"), error));
    return mleak_io_rmtree(at("tree"), error);
}

static void check_reorganised(bool succeeded)
{
    REQUIRE(count_matches("**/*.tmp") == 0);
    REQUIRE(!count_matches("new/copy") || file_holds(at("new/copy"), sample(), LARGE));
    REQUIRE(!succeeded || (file_holds(at("new/result"), sample(), LARGE) && count_matches("*") == 1));
}

const struct scenario scenarios[] = {
    {"write", put_old, overwrite, check_records, true},
    {"read", put_records, read_back, check_records, true},
    {"replace", put_old, replace, check_replaced, true},
    {"append", put_old, append, check_appended, false},
    {"list, scan, walk and glob", put_tree, look, check_tree, false},
    {"copy, rename and remove", put_tree, reorganise, check_reorganised, false},
    {0},
};
