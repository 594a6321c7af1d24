/*
 * Matches one part of the pattern at a time. The candidates are the paths that match so far, each with the
 * slashes that follow it. A plain part is only added to them; a part with wildcards lists each by its prefix.
 *
 * An object store can list everything below a directory at once, which settles all the remaining parts. That
 * is done for a recursive part, and tried at the first part with wildcards.
 */
#include "io/base/path.h"
#include "io/local/local.h"
#include "io/paths/glob_store.h"
#include "io/paths/listing.h"
#include "io/schemes/schemes.h"

#include <stdlib.h>
#include <string.h>

enum { LISTINGS_BETWEEN_INTERRUPT_CHECKS = 256 };

struct search {
    const struct filesystem *filesystem;
    struct mleak_io_listing candidates, found;
    struct mleak_io_listing matches; /* of the whole pattern */
    bool are_known_to_exist, has_listed;
    unsigned listings;

    const struct part *part, *end;
    const char *directory; /* the one being listed */
};

static mleak_io_code add_match(void *context, const char *name, bool is_directory, bool is_link,
                               struct mleak_io_error *error)
{
    struct search *search = context;
    if ((*search->part->ending && !is_directory) || !part_matches(search->part, name))
        return MLEAK_IO_OK;
    return listing_add(&search->found, search->directory, name, search->part->ending, is_directory, is_link,
                       error);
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

/* Not so "." and "..", which may be part of a key, but which no listing shows. */
static bool is_rest_in_listings(const struct search *search)
{
    for (const struct part *part = search->part; part < search->end; part++)
        if (!*part->wildcards && !is_listable(part->prefix, strlen(part->prefix)))
            return false;
    return true;
}

static struct store_search store_search_for(struct search *search, const struct part *end,
                                            struct mleak_io_listing *found)
{
    return (struct store_search){search->filesystem, &search->candidates, search->part,
                                 (size_t)(end - search->part), found};
}

static mleak_io_code list_for_part(struct search *search, struct mleak_io_error *error)
{
    search->has_listed = true;
    if (!search->filesystem->list_keys)
        return list_candidates(search, search->part->prefix, add_match, error);
    struct store_search one = store_search_for(search, search->part + 1, &search->found);
    return unless_absent(search, store_search_all(&one, error));
}

static mleak_io_code match_part(struct search *search, struct mleak_io_error *error)
{
    const struct part *part = search->part;
    if (part->is_recursive) {
        IO_TRY(list_candidates(search, "", add_subdirectory, error));
        sort_without_repeats(&search->candidates);
        return MLEAK_IO_OK;
    }
    /* A store's listings run side by side, so they also check a last plain part sooner than `stat` would. */
    bool is_plain = !*part->wildcards;
    search->are_known_to_exist = !is_plain || (search->filesystem->list_keys && search->has_listed &&
                                               part + 1 == search->end && is_rest_in_listings(search));
    mleak_io_code code = search->are_known_to_exist ? list_for_part(search, error) : MLEAK_IO_OK;
    /* One may be allowed to read where one may not list. */
    if (is_plain && code == MLEAK_IO_PERMISSION_DENIED) {
        search->are_known_to_exist = false;
        mleak_io_free_listing(&search->found);
    } else {
        IO_TRY(code);
    }
    for (size_t i = 0; !search->are_known_to_exist && i < search->candidates.count; i++)
        IO_TRY(listing_add(&search->found, search->candidates.entries[i].name, part->prefix, part->ending,
                           false, false, error));
    adopt_found(search);
    return MLEAK_IO_OK;
}

static mleak_io_code match_rest_in_store(struct search *search, struct mleak_io_error *error)
{
    struct store_search rest = store_search_for(search, search->end, &search->matches);
    mleak_io_code code = store_search_all(&rest, error);
    /* A policy may allow listing only by directories. */
    if (code == MLEAK_IO_PERMISSION_DENIED)
        return match_part(search, error);
    IO_TRY(unless_absent(search, code));
    while (search->part < search->end && search->part->is_recursive)
        search->part++;
    /* Recursive parts alone also match the candidates themselves. */
    if (search->part < search->end)
        mleak_io_free_listing(&search->candidates);
    search->part = search->end - 1;
    return MLEAK_IO_OK;
}

static void drop_candidates_before(struct mleak_io_listing *candidates, const char *reached)
{
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        char *path = candidates->entries[i].name;
        if (strncmp(path, reached, strlen(path)) < 0)
            free(path);
        else
            candidates->entries[kept++] = candidates->entries[i];
    }
    candidates->count = kept;
}

static mleak_io_code try_rest_in_store(struct search *search, struct mleak_io_error *error)
{
    struct store_search rest = store_search_for(search, search->end, &search->matches);
    char *reached;
    IO_TRY(unless_absent(search, store_search_while_cheap(&rest, &reached, error)));
    if (!reached) {
        mleak_io_free_listing(&search->candidates);
        return MLEAK_IO_OK;
    }
    mleak_io_code code = match_part(search, error);
    drop_candidates_before(&search->candidates, reached);
    free(reached);
    return code;
}

static mleak_io_code keep_existing(struct search *search, bool needs_directory, struct mleak_io_error *error)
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
        if (!code && (stat.is_directory || !needs_directory))
            IO_TRY(listing_add(&search->found, path, "", "", stat.is_directory, false, error));
    }
    adopt_found(search);
    return MLEAK_IO_OK;
}

static mleak_io_code match_parts(struct search *search, const struct pattern *pattern,
                                 struct mleak_io_error *error)
{
    IO_TRY(listing_add(&search->candidates, pattern->root, "", "", true, false, error));
    search->end = pattern->parts + pattern->count;
    for (search->part = pattern->parts; search->part < search->end && search->candidates.count;
         search->part++) {
        bool can_list_rest = search->filesystem->list_keys && is_rest_in_listings(search);
        if (can_list_rest && search->part->is_recursive)
            IO_TRY(match_rest_in_store(search, error));
        else if (can_list_rest && *search->part->wildcards && !search->has_listed &&
                 search->candidates.count == 1 && search->part + 1 < search->end)
            IO_TRY(try_rest_in_store(search, error));
        else
            IO_TRY(match_part(search, error));
    }
    if (!search->are_known_to_exist)
        IO_TRY(keep_existing(search, pattern->count && *search->end[-1].ending, error));
    return listing_move(&search->candidates, &search->matches) ? MLEAK_IO_OK
                                                               : io_fail_memory(error, pattern->root);
}

mleak_io_code mleak_io_glob(const char *pattern, bool recursive, struct mleak_io_listing *matched,
                            struct mleak_io_error *error)
{
    struct search search = {0};
    *matched = (struct mleak_io_listing){0};
    IO_TRY(filesystem_of(pattern, &search.filesystem, error));
    /* In a store, a second slash would be part of the key, and the path would name another object. */
    struct pattern *parsed = pattern_parse(pattern, recursive, !search.filesystem->list_keys);
    if (!parsed)
        return io_fail_memory(error, pattern);
    mleak_io_code code = match_parts(&search, parsed, error);
    free(parsed);
    mleak_io_free_listing(&search.found);
    mleak_io_free_listing(&search.matches);
    if (code)
        mleak_io_free_listing(&search.candidates);
    sort_without_repeats(&search.candidates);
    *matched = search.candidates;
    return code;
}
