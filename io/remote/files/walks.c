/*
 * A depth-first walk meets directories in the order of their keys, so one flat listing of the top can serve
 * them all. The window is the stretch of that listing which has been fetched and not yet passed. A directory
 * whose keys all lie in it costs no request. Any other is listed by itself, as it would be without a walk.
 *
 * A walk may be pruned or abandoned, so reading ahead has to earn its way. A page is fetched only while there
 * is credit. Each fetched key costs 1 and each key that is used earns 2. A directory that was listed by
 * itself earns a little too, so that a walk which has stopped pruning soon reads ahead again.
 */
#include "io/remote/files/walks.h"

#include "io/remote/base/locks.h"
#include "io/remote/files/listings.h"
#include "io/remote/store/list.h"

#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum {
    FIRST_CREDIT = 1000,
    CREDIT_FOR_A_KEY = 2,
    CREDIT_FOR_A_DIRECTORY = 100,
    MOST_KEYS_AHEAD = 16000,
};

struct read_ahead {
    struct location top;
    struct page page; /* only its token and `has_more` last */
    long credit;
    bool is_off; /* the store refuses flat listings, or does not sort them */

    /* The window has every key after `start`, up to its own last one, or to the end without `has_more`. */
    char **keys;
    size_t count;
    bool is_open;
    struct prefix start;

    /* The state lock covers these. */
    struct prefix current; /* the directory that was listed last */
    bool is_stale;
    LIST_ENTRY(read_ahead) link;
};

static LIST_HEAD(, read_ahead) walks;

static bool is_affected(const struct read_ahead *ahead, const char *key)
{
    const char *slash = strrchr(key, '/');
    size_t directory_length = slash ? (size_t)(slash + 1 - key) : 0;
    struct prefix top = prefix_of(&ahead->top);
    if (!key[directory_length])
        return has_prefix(key, top.text) || has_prefix(top.text, key);
    /* The directories that the walk is in have been listed already, so it may work on their files. */
    return has_prefix(key, top.text) && strncmp(key, ahead->current.text, directory_length) != 0;
}

void walks_note_change(const struct location *at, const char *key)
{
    state_lock();
    for (struct read_ahead *ahead = LIST_FIRST(&walks); ahead; ahead = LIST_NEXT(ahead, link))
        ahead->is_stale |= same_bucket(&ahead->top, at) && is_affected(ahead, key);
    state_unlock();
}

static void close_window(struct read_ahead *ahead)
{
    while (ahead->count)
        free(ahead->keys[--ahead->count]);
    page_free(&ahead->page);
    ahead->is_open = false;
}

/* Where the keys that start with `directory` begin in the window, or with `after`, where they end. */
static size_t find(const struct read_ahead *ahead, const char *directory, bool after)
{
    size_t low = 0, length = strlen(directory);
    for (size_t high = ahead->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strncmp(ahead->keys[middle], directory, length);
        if (order < 0 || (after && order == 0))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool has_start_of(const struct read_ahead *ahead, const char *directory)
{
    return ahead->is_open && strcmp(ahead->start.text, directory) <= 0;
}

static bool has_all_of(const struct read_ahead *ahead, const char *directory)
{
    return has_start_of(ahead, directory) &&
           (!ahead->page.has_more || find(ahead, directory, true) < ahead->count);
}

/* Moves the window's start to `directory`. What lies between the two was pruned, and is not fetched. */
static void move_to(struct read_ahead *ahead, const struct prefix *directory)
{
    size_t passed = find(ahead, directory->text, false);
    if (!has_start_of(ahead, directory->text) || passed == ahead->count) {
        close_window(ahead);
        ahead->is_open = ahead->page.has_more = true;
    } else {
        for (size_t i = 0; i < passed; i++)
            free(ahead->keys[i]);
        ahead->count -= passed;
        memmove(ahead->keys, ahead->keys + passed, ahead->count * sizeof *ahead->keys);
    }
    ahead->start = *directory;
}

static mleak_io_code extend(struct read_ahead *ahead, const struct location *at, struct mleak_io_error *error)
{
    struct page *page = &ahead->page;
    struct prefix top = prefix_of(&ahead->top);
    const char *after = strcmp(ahead->start.text, top.text) != 0 ? ahead->start.text : NULL;
    IO_TRY(pages_next(&(struct page_query){page, at, top.text, after, LIST_ALL}, 1, NULL, error));
    char **grown = realloc(ahead->keys, (ahead->count + page->count + 1) * sizeof *grown);
    if (!grown)
        return io_fail_memory(error, at->path);
    ahead->keys = grown;
    for (size_t i = 0; i < page->count; i++) {
        const char *before = ahead->count ? ahead->keys[ahead->count - 1] : ahead->start.text;
        ahead->is_off |= strcmp(before, page->entries[i].key) > 0;
        ahead->keys[ahead->count++] = page->entries[i].key;
    }
    ahead->credit -= page->count ? (long)page->count : CREDIT_FOR_A_DIRECTORY;
    page->count = 0;
    return MLEAK_IO_OK;
}

static mleak_io_code read_ahead(struct read_ahead *ahead, const struct location *at,
                                const struct prefix *directory, struct mleak_io_error *error)
{
    mleak_io_code code = MLEAK_IO_OK;
    if (ahead->credit > 0 && !has_all_of(ahead, directory->text))
        move_to(ahead, directory);
    while (!code && !ahead->is_off && ahead->credit > 0 && ahead->count < MOST_KEYS_AHEAD &&
           !has_all_of(ahead, directory->text))
        code = extend(ahead, at, error);
    /* A policy may allow listing only by directories, or only some of them. */
    ahead->is_off |= code == MLEAK_IO_PERMISSION_DENIED || code == MLEAK_IO_INVALID_ARGUMENT ||
                     code == MLEAK_IO_UNIMPLEMENTED;
    if (code || ahead->is_off)
        close_window(ahead);
    return ahead->is_off ? MLEAK_IO_OK : code;
}

/* In the order of a listing: the files, then the directories. */
static mleak_io_code visit_window(struct read_ahead *ahead, size_t first, size_t end, size_t directory_length,
                                  entry_visitor visit, void *context, struct mleak_io_error *error)
{
    for (size_t i = first; i < end; i++) {
        char *name = ahead->keys[i] + directory_length;
        if (!strchr(name, '/')) {
            ahead->credit += CREDIT_FOR_A_KEY;
            IO_TRY(visit_first_part(name, visit, context, error));
        }
    }
    for (size_t i = first; i < end; i++) {
        char *name = ahead->keys[i] + directory_length, *slash = strchr(name, '/');
        if (slash && (i == first ||
                      strncmp(ahead->keys[i - 1], ahead->keys[i], (size_t)(slash + 1 - ahead->keys[i])) != 0))
            IO_TRY(visit_first_part(name, visit, context, error));
    }
    return MLEAK_IO_OK;
}

static mleak_io_code begin_walk(struct read_ahead **ahead, const char *top, struct mleak_io_error *error)
{
    struct location at;
    IO_TRY(locate(top, &at, error));
    if (!(*ahead = malloc(sizeof **ahead)))
        return io_fail_memory(error, top);
    **ahead = (struct read_ahead){.top = at, .credit = FIRST_CREDIT};
    state_lock();
    LIST_INSERT_HEAD(&walks, *ahead, link);
    state_unlock();
    return MLEAK_IO_OK;
}

static void enter(struct read_ahead *ahead, const struct prefix *directory)
{
    state_lock();
    /* On going back up, because changes to the files there have been ignored. */
    bool is_stale = ahead->is_stale || has_prefix(ahead->current.text, directory->text);
    ahead->is_stale = false;
    ahead->current = *directory;
    state_unlock();
    if (is_stale)
        close_window(ahead);
    if (ahead->credit > MOST_KEYS_AHEAD)
        ahead->credit = MOST_KEYS_AHEAD;
}

mleak_io_code object_list_in_walk(struct read_ahead **state, const char *top, const char *path,
                                  entry_visitor visit, void *context, struct mleak_io_error *error)
{
    if (!*state)
        IO_TRY(begin_walk(state, top, error));
    struct read_ahead *ahead = *state;
    struct location at;
    IO_TRY(locate(path, &at, error));
    struct prefix directory = prefix_of(&at);
    size_t length = strlen(directory.text);
    if (!ahead->is_off && length <= LONGEST_KEY && same_bucket(&at, &ahead->top) &&
        has_prefix(directory.text, prefix_of(&ahead->top).text)) {
        enter(ahead, &directory);
        IO_TRY(read_ahead(ahead, &at, &directory, error));
        size_t first = find(ahead, directory.text, false), end = find(ahead, directory.text, true);
        /* With no key it is missing, or else its marker is the very key that the window starts after. */
        if (first < end && has_all_of(ahead, directory.text))
            return visit_window(ahead, first, end, length, visit, context, error);
        ahead->credit += CREDIT_FOR_A_DIRECTORY;
    }
    return object_list(path, "", visit, context, error);
}

void object_end_walk(struct read_ahead *ahead)
{
    state_lock();
    LIST_REMOVE(ahead, link);
    state_unlock();
    close_window(ahead);
    free(ahead->keys);
    free(ahead);
}
