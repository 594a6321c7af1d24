#include "reports/analysis/growth.h"

#include <math.h>

static const double STANDARD_ERRORS = 4, LATER_STANDARD_ERRORS = 3;
static const double LONGEST_EPILOGUE = 0.2; /* of the time since growth began */
static const double LONGEST_INSTANT_EPILOGUE = 0.4;
static const double SHORTEST_GROWTH = 0.1;             /* of all the work */
static const double SHORTEST_INSTANT_GROWTH = 1.0 / 3; /* a short job's last result can take that long */
static const double RISING_PAIRS = 0.99;
static const double LATER_SHARE = 0.4; /* of the gain */
static const double NEGLIGIBLE = 0.02; /* of the gain */

#define STRICT_EVENNESS 0.7
#define TROUGH_EVENNESS 0.5 /* a processor that is shared changes its speed by half as much again */

/* Growth is looked for in all the work, and then in its second half, to catch a trickle that follows a load.
 * A cache that is nearly full looks much like that trickle, so there the growth must be more even. */
static const struct window {
    double start, evenness;
} windows[] = {{0, 1.0 / 3}, {0.5, STRICT_EVENNESS}};

/* For each point, the least that was held from there until `end`: what it had that survived. */
static void find_survivors(const struct curve *curve, size_t end, struct curve *survivors)
{
    for (size_t i = end + 1, lowest = end; i--;) {
        if (curve->value[i] < curve->value[lowest])
            lowest = i;
        survivors->value[i] = curve->value[lowest];
        survivors->variance[i] = curve->variance[lowest];
    }
}

/* The level at `x` on a line through the moments of growth, so that a staircase counts as a slope. */
static double level_at(const double *level, const double *x, const struct growth *growth, double at)
{
    size_t before = growth->first;
    for (size_t i = before + 1; i <= growth->last; i++) {
        if (level[i] == level[i - 1])
            continue;
        if (x[i] >= at && x[i] > x[before])
            return level[before] + (level[i] - level[before]) * (at - x[before]) / (x[i] - x[before]);
        before = i;
    }
    return level[growth->last];
}

/* The first quarter may hold a warm-up. Returns what the other three added, or 0 unless each did its share.
 */
static double even_later_gain(const double *level, const double *x, const struct growth *growth,
                              double evenness)
{
    double start = x[growth->first], span = x[growth->last] - start, least = INFINITY;
    for (int quarter = 1; quarter < 4; quarter++)
        least = fmin(least, level_at(level, x, growth, start + span * (quarter + 1) / 4) -
                                level_at(level, x, growth, start + span * quarter / 4));
    double later = level[growth->last] - level_at(level, x, growth, start + span / 4);
    return least >= evenness * later / 3 ? later : 0;
}

/* What survives of a curve that only wavers rises too, towards its last value. So there must be a rise in the
 * curve itself: nearly all of the late values must lie above nearly all of the early ones. */
static bool rises_above_its_noise(const struct curve *curve, const double *x, const struct growth *growth)
{
    double start = x[growth->first], span = x[growth->last] - start;
    unsigned pairs = 0, rising = 0;
    for (size_t early = growth->first; x[early] <= start + span / 2; early++) {
        if (x[early + 1] <= start + span / 5)
            continue;
        for (size_t late = growth->last; x[late] >= start + span * 3 / 4; late--, pairs++)
            rising += curve->value[late] > curve->value[early];
    }
    return rising >= RISING_PAIRS * pairs;
}

/* A cache that is full goes on replacing its blocks, so its samples are drawn afresh and drift. A curve that
 * never falls is not doing that, and needs less to be believed. */
static bool ends_above_its_drift(const struct curve *curve, const struct curve *survivors, const double *x,
                                 const struct growth *growth)
{
    double from = x[growth->last] - (x[growth->last] - x[growth->first]) / 4;
    unsigned falls = 0;
    for (size_t i = growth->last; x[i] > from; i--)
        falls += curve->value[i] < curve->value[i - 1];
    double last_quarter = survivors->value[growth->last] - level_at(survivors->value, x, growth, from);
    return !falls || last_quarter > LATER_STANDARD_ERRORS * sqrt(survivors->variance[growth->last]);
}

/* Or else, beneath a sawtooth or large temporaries, the troughs must climb in regular steps from nearly
 * nothing. */
static bool has_steadily_rising_troughs(const double *level, const double *x, const struct growth *growth)
{
    double span = x[growth->last] - x[growth->first];
    for (size_t i = growth->first + 1, before = growth->first; i <= growth->last; i++) {
        if (x[i] - x[before] > span / 4)
            return false;
        before = level[i] > level[i - 1] ? i : before;
    }
    return even_later_gain(level, x, growth, TROUGH_EVENNESS) >= 0.6 * level[growth->last];
}

static bool has_many_moments(const double *level, const struct growth_test *test, size_t from,
                             const struct growth *growth)
{
    const double *x = test->x;
    double warmed_up = x[growth->first] + (x[growth->last] - x[growth->first]) / 5;
    unsigned all = 0, later = 0;
    for (size_t i = from + 1; i <= growth->last; i++) {
        all += level[i] > level[i - 1];
        later += level[i] > level[i - 1] && x[i] > warmed_up;
    }
    return all >= test->moments && later >= test->moments / 2;
}

/* A buffer that is emptied every epoch ends on a rising edge, but it has been about that full before. */
static bool has_happened_before(const struct curve *curve, const double *x, const struct growth *growth)
{
    double peak = 0;
    for (size_t i = 0; i < growth->first; i++)
        peak = fmax(peak, curve->value[i]);
    return x[growth->first] - x[0] >= (x[growth->last] - x[growth->first]) / 2 &&
           peak - growth->base >= growth->gain / 2;
}

static double longest_epilogue(const struct growth_test *test, double since_start)
{
    return fmax(LONGEST_EPILOGUE * since_start, fmin(test->instant, LONGEST_INSTANT_EPILOGUE * since_start));
}

static bool grows_in_window(const struct curve *curve, const struct curve *survivors, size_t end,
                            const struct growth_test *test, const struct window *window,
                            struct growth *growth)
{
    const double *x = test->x, *level = survivors->value;
    double finish = x[test->count - 1], work = finish - x[0];
    size_t from = 0;
    while (from < end && x[from] < x[0] + work * window->start)
        from++;
    *growth =
        (struct growth){.first = from, .last = end, .base = level[from], .gain = level[end] - level[from]};
    double error = sqrt(survivors->variance[from] + survivors->variance[end]);
    if (growth->gain <= test->floor || growth->gain <= STANDARD_ERRORS * error)
        return false;
    while (level[growth->first + 1] <= growth->base + NEGLIGIBLE * growth->gain)
        growth->first++;
    while (level[growth->last - 1] == level[end])
        growth->last--;
    double since_start = finish - x[growth->first], span = x[growth->last] - x[growth->first];
    double shortest = fmax(SHORTEST_GROWTH * work, fmin(test->instant, SHORTEST_INSTANT_GROWTH * work));
    if (span <= 0 || since_start < shortest || finish - x[growth->last] > longest_epilogue(test, since_start))
        return false;
    growth->slope = (level[growth->last] - level[growth->first]) / span;
    double later = even_later_gain(level, x, growth, window->evenness);
    /* The variance at its start is taken to be in proportion to the level there. */
    double later_error = sqrt(survivors->variance[end] * (2 - later / level[end]));
    return later >= LATER_SHARE * growth->gain && later > LATER_STANDARD_ERRORS * later_error &&
           has_many_moments(level, test, from, growth) && !has_happened_before(curve, x, growth) &&
           (rises_above_its_noise(curve, x, growth) ? ends_above_its_drift(curve, survivors, x, growth)
                                                    : has_steadily_rising_troughs(level, x, growth));
}

bool find_growth(const struct curve *curve, const struct growth_test *test, struct growth *growth)
{
    if (test->count < 2)
        return false;
    const double *x = test->x;
    double earliest_end = x[test->count - 1] - longest_epilogue(test, x[test->count - 1] - x[0]);
    *growth = (struct growth){0};
    /* Teardown is not recovery: any point near the end may be the last at which the blocks were held. */
    for (size_t end = test->count - 1; end > 0 && x[end] >= earliest_end; end--) {
        struct curve survivors;
        struct growth found;
        find_survivors(curve, end, &survivors);
        for (size_t i = 0; i < sizeof windows / sizeof *windows; i++)
            if (grows_in_window(curve, &survivors, end, test, &windows[i], &found) &&
                found.gain > growth->gain)
                *growth = found;
    }
    return growth->gain > 0;
}

/* That is an early burst, which added half of what was held even beyond twice the later pace. */
size_t end_of_warm_up(const struct curve *curve, const double *x, const struct growth *growth)
{
    struct curve survivors = {0};
    find_survivors(curve, growth->last, &survivors);
    const double *level = survivors.value;
    double span = x[growth->last] - x[growth->first], quarter = x[growth->first] + span / 4;
    double later = level[growth->last] - level_at(level, x, growth, quarter);
    double pace = span > 0 ? 2 * later / (span * 3 / 4) : 0, lowest = INFINITY, largest = 0;
    size_t end = 0;
    for (size_t i = 0; i < growth->last && (!i || x[i - 1] < quarter); i++) {
        double lead = level[i] - pace * x[i];
        lowest = fmin(lowest, lead);
        if (lead - lowest > largest && lead - lowest >= level[i] / 2)
            end = i, largest = lead - lowest;
    }
    return end;
}
