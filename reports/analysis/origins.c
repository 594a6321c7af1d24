#include "reports/analysis/origins.h"

#include "reports/analysis/patterns.h"

#include <math.h>

static const double MOST = 0.5;

/* An arena's first block, and how often the size of its blocks doubles before it stays the same. */
static const double FIRST_BLOCK = 1 << 20;
enum { MOST_DOUBLINGS = 10 };

struct gain {
    const struct site *site;
    double amount;
};

static const double *level_in(const struct origins *origins, const struct curves *curves)
{
    return origins->by_count ? curves->count.value : curves->bytes.value;
}

static size_t highest_point(const double *level, size_t count)
{
    size_t highest = 0;
    for (size_t i = 1; i < count; i++)
        highest = level[i] > level[highest] ? i : highest;
    return highest;
}

/* The point with the most rises before it that are still there. A compiler's temporaries may top a leak. */
static size_t end_of_longest_climb(const double *level, size_t count)
{
    double stayed[MOST_POINTS];
    size_t end = 0, most = 0;
    for (size_t i = 0, rises = 0; i < count; i++) {
        while (rises && stayed[rises - 1] >= level[i])
            rises--;
        stayed[rises++] = level[i];
        if (rises > most)
            end = i, most = rises;
    }
    return end;
}

struct origins find_origins(const struct judge *judge, const struct finding *finding, GPtrArray *sites)
{
    const struct axis *work = &judge->phases->work;
    struct origins origins = {g_array_new(false, false, sizeof(struct gain)), .by_count = finding->by_count};
    struct curves all;
    sum_curves(judge, sites, &all);
    const double *level = level_in(&origins, &all);
    origins.end = (finding->kind == KIND_LEAK ? end_of_longest_climb : highest_point)(level, work->count);
    /* What a line set up once says nothing of why it goes on growing. */
    while (origins.start + 1 < origins.end && work->seconds[origins.start + 1] <= finding->steady_from)
        origins.start++;
    for (size_t i = origins.start; i < origins.end; i++)
        origins.start = level[i] < level[origins.start] ? i : origins.start;
    FOR_EACH (const struct site, site, sites) {
        struct curves own = {0};
        add_site_curves(work, site, &own);
        struct gain gain = {site,
                            level_in(&origins, &own)[origins.end] - level_in(&origins, &own)[origins.start]};
        if (gain.amount > 0) {
            g_array_append_val(origins.gains, gain);
            origins.gain += gain.amount;
        }
    }
    return origins;
}

/* Whether the level rose in many different steps. `steps` has those that were over as each epoch began. */
static bool rises_in_many(const struct origins *origins, const double *level, const double *steps)
{
    double least = NEGLIGIBLE * (level[origins->end] - level[origins->start]);
    double reached = level[origins->start], step = -1;
    unsigned rises = 0;
    for (size_t i = origins->start + 1; i <= origins->end; i++) {
        if (level[i] <= reached + least)
            continue;
        rises += steps[i - 1] > step;
        reached = level[i], step = steps[i - 1];
    }
    return rises >= MANY_RISES;
}

static bool rises_with_loop(const struct judge *judge, const struct origins *origins, const double *level,
                            const struct loop *loop)
{
    const struct loop *counter = turns_are_known(loop) ? counter_of(loop) : loop;
    struct mleak_level history[MOST_POINTS];
    double turns[MOST_POINTS] = {0};
    mleak_resample(counter->history, counter->history_length, judge->image->epoch_shift, history,
                   origins->end);
    for (size_t i = 0; i < origins->end; i++)
        turns[i] = history[i].count;
    return rises_in_many(origins, level, turns);
}

static bool rises_with_steps(const struct origins *origins, const double *level, const struct axis *axis)
{
    double steps[MOST_POINTS] = {0};
    for (size_t i = 0; i < origins->end; i++)
        steps[i] = axis->point_of_epoch[i] >= 0 ? axis->x[axis->point_of_epoch[i]] : i ? steps[i - 1] : 0;
    return rises_in_many(origins, level, steps);
}

static bool recurs(const struct judge *judge, const struct origins *origins, GPtrArray *sites,
                   const struct mechanism *row)
{
    struct curves curves;
    sum_curves(judge, sites, &curves);
    double level[MOST_POINTS]; /* that stayed */
    level[origins->end] = level_in(origins, &curves)[origins->end];
    for (size_t i = origins->end; i--;)
        level[i] = fmin(level_in(origins, &curves)[i], level[i + 1]);
    for (size_t i = 0; i < judge->phases->step_count; i++)
        if (rises_with_steps(origins, level, &judge->phases->steps[i]))
            return true;
    g_autoptr(GHashTable) around = g_hash_table_new(NULL, NULL);
    FOR_EACH (const struct site, site, sites)
        for (const struct loop *loop = site->loop; loop; loop = loop->outer)
            g_hash_table_add(around, (void *)loop);
    /* A library's own thread is in no loop, and works for whichever is going round. */
    bool is_any = !g_hash_table_size(around) && ((struct site *)sites->pdata[0])->off_main;
    FOR_EACH (const struct loop, loop, judge->image->loops)
        if ((is_any || g_hash_table_contains(around, loop)) &&
            !stack_enters(row->allocated_in, loop->stack) && rises_with_loop(judge, origins, level, loop))
            return true;
    return false;
}

static bool has_doubled(const struct judge *judge, const struct origins *origins, const struct site *site)
{
    struct curves own = {0};
    add_site_curves(&judge->phases->work, site, &own);
    double blocks = own.count.value[origins->end], doublings = fmin(blocks, MOST_DOUBLINGS);
    return blocks >= FEWEST_RISES &&
           own.bytes.value[origins->end] >= (exp2(doublings) * (1 + blocks - doublings) - 1) * FIRST_BLOCK;
}

bool origins_fit(const struct judge *judge, const struct origins *origins, const struct mechanism *row)
{
    struct frame_search search = frame_search_new(judge->symbols, row->allocated_in);
    g_autoptr(GPtrArray) sites = g_ptr_array_new();
    double fitting = 0;
    for (guint i = 0; i < origins->gains->len; i++) {
        const struct gain *gain = &g_array_index(origins->gains, struct gain, i);
        if (stack_fits(&search, gain->site->stack) &&
            (!row->doubles || has_doubled(judge, origins, gain->site))) {
            g_ptr_array_add(sites, (void *)gain->site);
            fitting += gain->amount;
        }
    }
    frame_search_clear(&search);
    return fitting > MOST * origins->gain && (!row->recurs || recurs(judge, origins, sites, row));
}
