/*
 * Matches one part of the pattern at a time. The candidates are the paths that match so far, each with the
 * slash that follows it. A plain part is only added to them; a part with wildcards lists each by its prefix.
 */
#include "io/base/path.h"
#include "io/local/local.h"
#include "io/paths/listing.h"
#include "io/schemes/schemes.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

enum { LISTINGS_BETWEEN_INTERRUPT_CHECKS = 256 };

struct search {
    const struct filesystem *filesystem;
    struct mleak_io_listing candidates, found;
    bool are_known_to_exist;
    unsigned listings;

    const char *part;
    char *prefix;          /* the part up to its first wildcard, without escapes */
    const char *wildcards; /* the rest of it */
    const char *ending;    /* "/" if it must match a directory */
    const char *directory; /* the one being listed */
};

/* Sets `prefix` and `wildcards`. */
static void split_part(struct search *search)
{
    const char *from = search->part;
    char *to = search->prefix;
    while (*from && !strchr("*?[", *from)) {
        if (*from == '\\' && from[1])
            from++;
        *to++ = *from++;
    }
    *to = '\0';
    search->wildcards = from;
}

static bool matches(const struct search *search, const char *name)
{
    /* The commonest patterns are PREFIX*SUFFIX, for which fnmatch would convert each name to wide letters. */
    const char *suffix = search->wildcards + 1;
    if (*search->wildcards != '*' || strpbrk(suffix, "*?[\\"))
        return fnmatch(search->part, name, 0) == 0;
    size_t length = strlen(name), suffix_length = strlen(suffix);
    return length >= strlen(search->prefix) + suffix_length &&
           strcmp(name + length - suffix_length, suffix) == 0;
}

static mleak_io_code add_match(void *context, const char *name, bool is_directory, bool is_link,
                               struct mleak_io_error *error)
{
    struct search *search = context;
    if ((*search->ending && !is_directory) || !matches(search, name))
        return MLEAK_IO_OK;
    return listing_add(&search->found, search->directory, name, search->ending, is_directory, is_link, error);
}

static mleak_io_code add_subdirectory(void *context, const char *name, bool is_directory, bool is_link,
                                      struct mleak_io_error *error)
{
    struct search *search = context;
    if (!is_directory || is_link)
        return MLEAK_IO_OK;
    return listing_add(&search->candidates, search->directory, name, "/", true, false, error);
}

/* A missing or unreadable local directory holds no match. A store that refuses the user must say so. */
static mleak_io_code unless_absent(const struct search *search, mleak_io_code code)
{
    bool is_absent = code == MLEAK_IO_NOT_FOUND || code == MLEAK_IO_FAILED_PRECONDITION;
    bool is_barred = code == MLEAK_IO_PERMISSION_DENIED || code == MLEAK_IO_INVALID_ARGUMENT;
    return is_absent || (is_barred && search->filesystem == &local_filesystem) ? MLEAK_IO_OK : code;
}

/* Candidates that the visitor adds are listed in their turn. */
static mleak_io_code list_candidates(struct search *search, const char *prefix, entry_visitor visit,
                                     struct mleak_io_error *error)
{
    for (size_t i = 0; i < search->candidates.count; i++) {
        search->directory = search->candidates.entries[i].name;
        if (++search->listings % LISTINGS_BETWEEN_INTERRUPT_CHECKS == 0)
            IO_TRY(io_check_interrupt(search->directory, error));
        IO_TRY(
            unless_absent(search, search->filesystem->list(search->directory, prefix, visit, search, error)));
    }
    return MLEAK_IO_OK;
}

static int by_name(const void *a, const void *b)
{
    return strcmp(((const struct mleak_io_entry *)a)->name, ((const struct mleak_io_entry *)b)->name);
}

static void sort_without_repeats(struct mleak_io_listing *listing)
{
    if (!listing->count)
        return;
    qsort(listing->entries, listing->count, sizeof *listing->entries, by_name);
    size_t kept = 1;
    for (size_t i = 1; i < listing->count; i++) {
        if (by_name(&listing->entries[kept - 1], &listing->entries[i]) == 0)
            free(listing->entries[i].name);
        else
            listing->entries[kept++] = listing->entries[i];
    }
    listing->count = kept;
}

static void adopt_found(struct search *search)
{
    mleak_io_free_listing(&search->candidates);
    search->candidates = search->found;
    search->found = (struct mleak_io_listing){0};
}

static mleak_io_code match_part(struct search *search, bool recursive, struct mleak_io_error *error)
{
    if (recursive && strcmp(search->part, "**") == 0) {
        IO_TRY(list_candidates(search, "", add_subdirectory, error));
        sort_without_repeats(&search->candidates);
        if (*search->ending)
            return MLEAK_IO_OK;
    }
    split_part(search);
    search->are_known_to_exist = *search->wildcards;
    if (*search->wildcards)
        IO_TRY(list_candidates(search, search->prefix, add_match, error));
    else
        for (size_t i = 0; i < search->candidates.count; i++)
            IO_TRY(listing_add(&search->found, search->candidates.entries[i].name, search->prefix,
                               search->ending, false, false, error));
    adopt_found(search);
    return MLEAK_IO_OK;
}

static mleak_io_code keep_existing(struct search *search, struct mleak_io_error *error)
{
    for (size_t i = 0; i < search->candidates.count; i++) {
        const char *path = search->candidates.entries[i].name;
        struct mleak_io_stat stat = {0};
        bool exists = true;
        mleak_io_code code = search->filesystem->stat(path, &stat, error);
        /* A loop of links fails like a bad disk, and only `exists` tells them apart. */
        if (code == MLEAK_IO_UNKNOWN && search->filesystem->exists)
            IO_TRY(search->filesystem->exists(path, &exists, error));
        if (exists)
            IO_TRY(unless_absent(search, code));
        if (!code && (stat.is_directory || !*search->ending))
            IO_TRY(listing_add(&search->found, path, "", "", stat.is_directory, false, error));
    }
    adopt_found(search);
    return MLEAK_IO_OK;
}

/* `parts` is a copy of the pattern, which this cuts up. */
static mleak_io_code match_parts(struct search *search, char *parts, bool recursive,
                                 struct mleak_io_error *error)
{
    size_t root_length = scheme_length(parts);
    root_length += strspn(parts + root_length, "/");
    memcpy(search->prefix, parts, root_length);
    search->prefix[root_length] = '\0';
    IO_TRY(listing_add(&search->candidates, search->prefix, "", "", true, false, error));
    for (char *part = parts + root_length; *part && search->candidates.count;) {
        search->part = part;
        part += strcspn(part, "/");
        search->ending = *part ? "/" : "";
        while (*part == '/')
            *part++ = '\0';
        IO_TRY(match_part(search, recursive, error));
    }
    return search->are_known_to_exist ? MLEAK_IO_OK : keep_existing(search, error);
}

mleak_io_code mleak_io_glob(const char *pattern, bool recursive, struct mleak_io_listing *matched,
                            struct mleak_io_error *error)
{
    struct search search = {.ending = ""};
    *matched = (struct mleak_io_listing){0};
    IO_TRY(filesystem_of(pattern, &search.filesystem, error));
    /* As in TensorFlow, "f*" gives "./f". */
    const char *start = strcspn(pattern, "*?[\\") < strcspn(pattern, "/") ? "./" : "";
    size_t size = strlen(start) + strlen(pattern) + 1;
    char *parts = malloc(2 * size);
    if (!parts)
        return io_fail_memory(error, pattern);
    stpcpy(stpcpy(parts, start), pattern);
    search.prefix = parts + size;
    mleak_io_code code = match_parts(&search, parts, recursive, error);
    free(parts);
    mleak_io_free_listing(&search.found);
    if (code)
        mleak_io_free_listing(&search.candidates);
    sort_without_repeats(&search.candidates);
    *matched = search.candidates;
    return code;
}
