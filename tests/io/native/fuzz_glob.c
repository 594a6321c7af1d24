/* The input is a pattern for a small tree. Where it is simple enough, fnmatch on whole paths must agree. */
#include "support.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define TOP "ram://top/"
/* Sorted. */
static const char *const paths[] = {TOP "*",      TOP ".a", TOP "[a]", TOP "a",   TOP "a/a",  TOP "a/b",
                                    TOP "a/b/ab", TOP "ab", TOP "b",   TOP "b/-", TOP "b/\\", TOP "b/a?"};
#define PATH_COUNT (sizeof paths / sizeof *paths)

static void make_tree(void)
{
    for (size_t i = PATH_COUNT; i--;) {
        bool exists;
        REQUIRE(!mleak_io_exists(paths[i], &exists, NULL));
        if (!exists)
            put_file(paths[i], "", 0);
    }
}

/* A slash ends a part even in brackets or after a backslash, and "." and empty parts name no entry. */
static bool is_simple(const char *pattern)
{
    const char *bracket = strchr(pattern, '[');
    size_t length = strlen(pattern);
    return !(bracket && strchr(bracket, '/')) && !strstr(pattern, "\\/") && !strstr(pattern, "//") &&
           !strstr(pattern, "./") && !strchr("/.\\", pattern[length - 1]);
}

static void compare_with_fnmatch(const char *pattern, const struct mleak_io_listing *matches)
{
    size_t found = 0;
    for (size_t i = 0; i < PATH_COUNT; i++)
        if (fnmatch(pattern, paths[i], FNM_PATHNAME) == 0)
            REQUIRE(found < matches->count && strcmp(matches->entries[found++].name, paths[i]) == 0);
    REQUIRE(found == matches->count);
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    char pattern[PATH_MAX];
    if (!size || size > sizeof pattern / 2)
        return 0;
    make_tree();
    snprintf(pattern, sizeof pattern, TOP "%.*s", (int)size - 1, (const char *)input + 1);
    bool recursive = input[0] % 4 == 0;
    struct mleak_io_listing matches;
    mleak_io_code code = mleak_io_glob(pattern, recursive, &matches, NULL);
    REQUIRE(!code || code == MLEAK_IO_INVALID_ARGUMENT);
    for (size_t i = 0; i < matches.count; i++) {
        REQUIRE(!i || strcmp(matches.entries[i - 1].name, matches.entries[i].name) < 0);
        REQUIRE(!mleak_io_stat(matches.entries[i].name, &(struct mleak_io_stat){0}, NULL));
    }
    if (!recursive && is_simple(pattern + strlen("ram://")))
        compare_with_fnmatch(pattern, &matches);
    mleak_io_free_listing(&matches);
    return 0;
}
