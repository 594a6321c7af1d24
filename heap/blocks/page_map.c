#include "heap/blocks/page_map.h"

enum { ADDRESS_BITS = 48, FEWEST_PAGE_BITS = 12, MOST_PAGE_BITS = 18 };
enum {
    MOST_EXAMPLES = 64,
    MOST_GUIDES = 4,
    MOST_GUESSED_GUIDES = 32,
    MOST_CANDIDATES = 1024,
    FEWEST_CONFIRMED = 2
};

/* Enough for a terabyte in use. */
#define MOST_ENTRIES_VISITED ((size_t)1 << 28)

struct search {
    struct page_map *map;
    page_entry_check *check;
    uintptr_t guide; /* the example whose leaf is sought */
    unsigned candidates_left;
    bool found;
};

static uintptr_t leaf_of(const struct page_map *map, uintptr_t address)
{
    size_t index = address >> (map->page_bits + map->leaf_bits);
    return address >> ADDRESS_BITS ? 0 : memory_word(map->subject->memory, map->root + index * WORD);
}

static uintptr_t entry_in(const struct page_map *map, uintptr_t leaf, uintptr_t address)
{
    size_t index = address >> map->page_bits & (((size_t)1 << map->leaf_bits) - 1);
    return leaf ? memory_word(map->subject->memory, leaf + index * WORD) : 0;
}

uintptr_t page_map_entry(const struct page_map *map, uintptr_t address)
{
    return entry_in(map, leaf_of(map, address), address);
}

double share_of_examples(const struct subject *subject, bool (*passes)(uintptr_t, void *), void *context)
{
    size_t all = subject->examples->len, count = MIN(all, MOST_EXAMPLES), passed = 0;
    for (size_t i = 0; i < count; i++)
        passed += passes(example_at(subject, (guint)(i * all / count)), context);
    return count ? (double)passed / (double)count : 0;
}

static bool has_right_entry(uintptr_t example, void *context)
{
    const struct search *search = context;
    return search->check(search->map, page_map_entry(search->map, example), example);
}

/* The check is too strict for several guesses to pass it by chance. Only those that do are kept. */
static bool confirms_guesses(struct search *search)
{
    GArray *examples = search->map->subject->examples;
    g_autoptr(GArray) right = g_array_new(false, false, sizeof(struct range));
    for (guint i = 0; i < examples->len; i++)
        if (has_right_entry(example_at(search->map->subject, i), search))
            g_array_append_val(right, g_array_index(examples, struct range, i));
    if (right->len < FEWEST_CONFIRMED)
        return false;
    g_array_append_vals(g_array_set_size(examples, 0), right->data, right->len);
    return true;
}

/* Supposes that this word is the root's pointer to the guide's leaf. */
static bool try_leaf(uintptr_t address, uintptr_t leaf, void *context)
{
    struct search *search = context;
    struct page_map *map = search->map;
    if (leaf % WORD || !is_anonymous(map->subject, leaf, WORD))
        return true;
    for (unsigned bits = FEWEST_PAGE_BITS; bits <= MOST_PAGE_BITS && !search->found; bits++) {
        map->page_bits = bits;
        map->page_size = (size_t)1 << bits;
        map->leaf_bits = (ADDRESS_BITS - bits + 1) / 2;
        map->root = address - (search->guide >> (bits + map->leaf_bits)) * WORD;
        if (!search->candidates_left || !ranges_at(map->subject->malloc->data, map->root) ||
            !search->check(map, entry_in(map, leaf, search->guide), search->guide))
            continue;
        search->candidates_left--;
        search->found = map->subject->examples_are_guesses
                            ? confirms_guesses(search)
                            : share_of_examples(map->subject, has_right_entry, search) > 0.5;
    }
    return !search->found;
}

bool page_map_locate(struct page_map *map, const struct subject *subject, page_entry_check *check)
{
    *map = (struct page_map){.subject = subject};
    struct search search = {.map = map, .check = check, .candidates_left = MOST_CANDIDATES};
    /* In a job that is running, an example may have been freed since. */
    size_t most = subject->examples_are_guesses ? MOST_GUESSED_GUIDES : MOST_GUIDES;
    size_t all = subject->examples->len, guides = subject->malloc ? MIN(all, most) : 0;
    for (size_t i = 0; i < guides && !search.found; i++) {
        search.guide = example_at(subject, (guint)(i * all / guides));
        image_visit_words(subject->memory, subject->malloc, try_leaf, &search);
    }
    return search.found;
}

bool page_map_visit(const struct page_map *map, uintptr_t (*visit)(uintptr_t, uintptr_t, void *),
                    void *context)
{
    GArray *anonymous = map->subject->anonymous;
    size_t leaf_span = map->page_size << map->leaf_bits, left = MOST_ENTRIES_VISITED;
    uintptr_t page = 0;
    for (guint i = 0; i < anonymous->len; i++) {
        struct range range = g_array_index(anonymous, struct range, i);
        for (page = MAX(page, align_down(range.start, map->page_size)); page < range.end && left; left--) {
            uintptr_t leaf = leaf_of(map, page), entry = entry_in(map, leaf, page);
            uintptr_t next = entry ? visit(page, entry, context) : leaf ? 0 : align_up(page + 1, leaf_span);
            if (next == UINTPTR_MAX)
                return false;
            page = MAX(page + map->page_size, align_up(next, map->page_size));
        }
    }
    return true;
}
