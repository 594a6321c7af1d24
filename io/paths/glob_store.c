#include "io/paths/glob_store.h"

#include "io/paths/keys.h"
#include "io/paths/listing.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    RANGES_AT_ONCE = 64,
    /* A small listing, one of eight side by side, takes about as long as so many keys of a full page. */
    KEYS_FOR_A_REQUEST = 20,
};

struct matching {
    const struct store_search *search;
    const struct key_range *ranges;
    const char *directory; /* that `previous_key` is in */
    char *previous_key;
    bool is_unsorted;
    size_t keys;
    size_t other_cost; /* in keys, of finding the same by directories */
};

static const char *after(const char *name)
{
    return name + strlen(name) + 1;
}

/* `names` are those of a path, one after another, each with its terminator. */
static bool path_matches(const struct part *part, const struct part *parts_end, const char *names,
                         const char *end)
{
    const struct part *after_recursive = NULL;
    const char *not_skipped = NULL;
    while (names < end) {
        if (part < parts_end && part->is_recursive) {
            after_recursive = ++part;
            not_skipped = names;
        } else if (part < parts_end && part_matches(part, names)) {
            part++;
            names = after(names);
        } else if (after_recursive) {
            part = after_recursive;
            names = not_skipped = after(not_skipped);
        } else {
            return false;
        }
    }
    while (part < parts_end && part->is_recursive)
        part++;
    return part == parts_end;
}

/* What a search by directories would spend on this path. */
static size_t cost_by_directories(const struct part *part, const struct part *parts_end, const char *names,
                                  const char *end, bool is_directory)
{
    for (; !part->is_recursive && after(names) < end; names = after(names))
        if (!part_matches(part, names) || ++part == parts_end)
            return 0;
    if (part->is_recursive)
        return 1;
    if (is_directory && part + 1 < parts_end && part_matches(part, names))
        return KEYS_FOR_A_REQUEST;
    return strncmp(names, part->prefix, strlen(part->prefix)) == 0;
}

static mleak_io_code match_path(void *context, const char *name, bool is_directory,
                                struct mleak_io_error *error)
{
    struct matching *matching = context;
    const struct store_search *search = matching->search;
    const struct part *parts_end = search->parts + search->part_count, *last = parts_end - 1;
    char *names = strdup(name);
    if (!names)
        return io_fail_memory(error, matching->directory);
    const char *end = after(names);
    for (char *slash = names; (slash = strchr(slash, '/'));)
        *slash++ = '\0';
    matching->other_cost += cost_by_directories(search->parts, parts_end, names, end, is_directory);
    bool matches = (is_directory || !*last->ending) && path_matches(search->parts, parts_end, names, end);
    free(names);
    return matches ? listing_add(search->found, matching->directory, name, last->ending, is_directory, false,
                                 error)
                   : MLEAK_IO_OK;
}

static mleak_io_code match_key(void *context, size_t index, const struct key *key,
                               struct mleak_io_error *error)
{
    struct matching *matching = context;
    if (matching->directory != matching->ranges[index].directory) {
        matching->directory = matching->ranges[index].directory;
        free(matching->previous_key);
        matching->previous_key = NULL;
    }
    matching->keys++;
    matching->is_unsorted |= matching->previous_key && strcmp(matching->previous_key, key->name) > 0;
    return visit_implied(key->name, &matching->previous_key, match_path, matching, error);
}

mleak_io_code store_search_all(const struct store_search *search, struct mleak_io_error *error)
{
    struct key_range ranges[RANGES_AT_ONCE];
    struct matching matching = {.search = search, .ranges = ranges};
    bool recursive = search->part_count > 1 || search->parts->is_recursive;
    mleak_io_code code = MLEAK_IO_OK;
    size_t count = 0;
    for (size_t next = 0; !code && (count || next < search->directories->count);) {
        while (count < RANGES_AT_ONCE && next < search->directories->count)
            ranges[count++] = (struct key_range){search->directories->entries[next++].name,
                                                 search->parts->prefix, recursive, NULL};
        code = search->filesystem->list_keys(ranges, count, match_key, &matching, error);
        size_t unfinished = 0;
        for (size_t i = 0; i < count; i++)
            if (ranges[i].token)
                ranges[unfinished++] = ranges[i];
        count = unfinished;
    }
    while (count)
        free(ranges[--count].token);
    free(matching.previous_key);
    return code;
}

mleak_io_code store_search_while_cheap(const struct store_search *search, char **reached,
                                       struct mleak_io_error *error)
{
    struct key_range range = {search->directories->entries->name, search->parts->prefix, true, NULL};
    struct matching matching = {.search = search, .ranges = &range};
    mleak_io_code code;
    do {
        matching.keys = matching.other_cost = 0;
        code = search->filesystem->list_keys(&range, 1, match_key, &matching, error);
    } while (!code && range.token && 2 * matching.other_cost >= matching.keys);
    /* A policy may allow listing only by directories. */
    bool is_refused = code == MLEAK_IO_PERMISSION_DENIED;
    *reached = NULL;
    if (is_refused || (!code && range.token)) {
        const char *key = matching.previous_key && !matching.is_unsorted ? matching.previous_key : "";
        code = MLEAK_IO_OK;
        if (asprintf(reached, "%s%s", range.directory, key) < 0) {
            *reached = NULL;
            code = io_fail_memory(error, range.directory);
        }
    }
    free(range.token);
    free(matching.previous_key);
    return code;
}
