#include "tests/heap/fuzz/damage.h"

#include "heap/process/maps.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

enum { WORD = sizeof(uintptr_t), NEARBY = 64 };

struct word {
    uintptr_t address, value;
};

static struct word word_at(const struct image *image, uintptr_t address)
{
    struct word word = {address, 0};
    if (pread(image->fd, &word.value, WORD, (off_t)address) != WORD)
        g_error("the image cannot be read");
    return word;
}

static void put(const struct image *image, struct word word)
{
    if (pwrite(image->fd, &word.value, WORD, (off_t)word.address) != WORD)
        g_error("the image cannot be written");
}

/* The user's objects are read first and the paths to them last, with all the libraries in between. */
static guint pick(const GArray *reads, GRand *random)
{
    guint index = (guint)(reads->len * pow(g_rand_double(random), g_rand_int_range(random, 1, 4)));
    return g_rand_boolean(random) ? index : reads->len - 1 - index;
}

static uintptr_t address_at(const GArray *reads, guint index)
{
    return g_array_index(reads, uintptr_t, index % reads->len);
}

static uintptr_t damaged(const struct image *image, const GArray *reads, guint index, GRand *random)
{
    struct word word = word_at(image, address_at(reads, index));
    uintptr_t before = address_at(reads, index + reads->len - g_rand_int(random) % MIN(NEARBY, reads->len));
    switch (g_rand_int_range(random, 0, 10)) {
    case 0:
        return 0;
    case 1:
        return (uintptr_t)g_rand_int(random) << 32 | g_rand_int(random);
    case 2: /* absurd sizes, counts and masks */
        return ((uintptr_t)1 << g_rand_int_range(random, 0, 64)) - g_rand_boolean(random);
    case 3:
        return UINTPTR_MAX << g_rand_int_range(random, 0, 64);
    case 4: /* cycles */
        return word.address - WORD * (uintptr_t)g_rand_int_range(random, 0, 6);
    case 5:
        return before;
    case 6: /* other pointers, often to something of the same kind */
        return word_at(image, before).value;
    case 7:
        return word_at(image, address_at(reads, pick(reads, random))).value;
    case 8:
        return word.value + WORD * (uintptr_t)g_rand_int_range(random, -8, 8);
    default:
        return word.value ^ (uintptr_t)1 << g_rand_int_range(random, 0, 64);
    }
}

/* Takes the page around an address out of the map. */
static char *with_hole(const char *maps, uintptr_t address)
{
    g_auto(GStrv) lines = g_strsplit(maps, "\n", -1);
    uintptr_t hole = address / SMALLEST_PAGE * SMALLEST_PAGE;
    for (char **line = lines; *line && **line; line++) {
        char *rest;
        uintptr_t start = g_ascii_strtoull(*line, &rest, 16), end = g_ascii_strtoull(rest + 1, &rest, 16);
        if (hole < start || hole >= end)
            continue;
        char *both = g_strdup_printf("%" PRIxPTR "-%" PRIxPTR "%s\n%" PRIxPTR "-%" PRIxPTR "%s", start, hole,
                                     rest, hole + SMALLEST_PAGE, end, rest);
        g_free(*line);
        *line = both;
    }
    return g_strjoinv("\n", lines);
}

struct damage damage_do(const struct image *image, GArray *const reads[PHASE_COUNT], guint32 seed)
{
    /* Much damage to the request would only have it refused. */
    static const struct {
        double chance;
        int most_doublings;
    } plans[] = {[PHASE_REQUEST] = {0.3, 3}, [PHASE_BLOCKS] = {0.3, 6}, [PHASE_SEARCH] = {0.9, 12}};
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct damage damage = {g_strdup(image->maps), g_array_new(FALSE, FALSE, sizeof(struct word))};
    for (int phase = 0; phase < PHASE_COUNT; phase++) {
        int count = 1 << g_rand_int_range(random, 0, plans[phase].most_doublings);
        for (count = g_rand_double(random) < plans[phase].chance ? count : 0; count; count--) {
            guint index = pick(reads[phase], random);
            struct word word = word_at(image, address_at(reads[phase], index));
            g_array_append_val(damage.originals, word);
            put(image, (struct word){word.address, damaged(image, reads[phase], index, random)});
        }
    }
    for (int holes = g_rand_int_range(random, -8, 5); holes > 0; holes--) {
        g_autofree char *maps = damage.maps;
        damage.maps = with_hole(maps, address_at(reads[PHASE_SEARCH], pick(reads[PHASE_SEARCH], random)));
    }
    return damage;
}

void damage_undo(const struct image *image, struct damage *damage)
{
    for (guint i = damage->originals->len; i--;)
        put(image, g_array_index(damage->originals, struct word, i));
    g_array_unref(damage->originals);
    g_free(damage->maps);
}
