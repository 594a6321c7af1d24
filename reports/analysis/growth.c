#include "reports/analysis/growth.h"

#include <math.h>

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

/* What the last three quarters of the growth added. The first may hold a warm-up. */
struct later {
    double gain, least; /* of all three, and of the slowest */
};

static struct later later_quarters(const double *level, const double *x, const struct growth *growth)
{
    double start = x[growth->first], span = x[growth->last] - start, least = INFINITY;
    for (int quarter = 1; quarter < 4; quarter++)
        least = fmin(least, level_at(level, x, growth, start + span * (quarter + 1) / 4) -
                                level_at(level, x, growth, start + span * quarter / 4));
    return (struct later){level[growth->last] - level_at(level, x, growth, start + span / 4), least};
}

/* How much a quarter's gain varies by chance, as sampling and items of random size make it. That shows in how
 * each rise differs from the one before, which a slow trend does not affect. */
static double error_of_quarter(const double *level, const double *x, const struct growth *growth)
{
    double from = x[growth->first] + (x[growth->last] - x[growth->first]) / 4, squares = 0, pace = NAN;
    for (size_t i = growth->first + 1, before = growth->first; i <= growth->last; i++) {
        if (level[i] == level[i - 1] || x[i] == x[before])
            continue;
        double rise = level[i] - level[before], length = x[i] - x[before];
        if (x[before] >= from && !isnan(pace))
            squares += pow(fmin(fabs(rise - pace * length), rise), 2) / 2;
        pace = rise / length;
        before = i;
    }
    return sqrt(squares / 3);
}

/* What survives of a curve that only wavers rises too, towards its last value. So there must be a rise in the
 * curve itself: nearly all of the late values must lie above nearly all of the early ones. */
static bool rises_above_its_noise(const struct curve *curve, const double *x, const struct growth *growth)
{
    double start = x[growth->first], span = x[growth->last] - start;
    unsigned pairs = 0, rising = 0;
    for (size_t early = growth->first; x[early] <= start + span / 2; early++) {
        if (x[early + 1] <= start + span / 4)
            continue;
        for (size_t late = growth->last; x[late] >= start + span * 3 / 4; late--, pairs++)
            rising += curve->value[late] > curve->value[early];
    }
    return rising >= RISING_PAIRS * pairs;
}

/* A cache that is full goes on replacing its blocks, so its samples are drawn afresh and drift. A curve that
 * never falls is not doing that, and needs less to be believed. */
static bool ends_above_its_drift(const struct curve *curve, const struct curve *survivors,
                                 const struct growth_test *test, const struct growth *growth)
{
    const double *x = test->x;
    double from = x[growth->last] - (x[growth->last] - x[growth->first]) / 4;
    unsigned falls = test->falls_unseen;
    for (size_t i = growth->last; x[i] > from; i--)
        falls += curve->value[i] < curve->value[i - 1];
    double last_quarter = survivors->value[growth->last] - level_at(survivors->value, x, growth, from);
    return !falls || last_quarter > STANDARD_ERRORS * sqrt(survivors->variance[growth->last]);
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
    struct later later = later_quarters(level, x, growth);
    return later.least >= EVEN_TROUGHS * later.gain / 3 && later.gain >= TROUGHS_SHARE * level[growth->last];
}

static bool rises_often(const double *level, const struct growth_test *test, size_t from,
                        const struct growth *growth)
{
    const double *x = test->x;
    double warmed_up = x[growth->first] + (x[growth->last] - x[growth->first]) / 4;
    unsigned all = 0, later = 0;
    for (size_t i = from + 1; i <= growth->last; i++) {
        all += level[i] > level[i - 1];
        later += level[i] > level[i - 1] && x[i] > warmed_up;
    }
    return (all >= test->rises && later >= test->rises / 2) ||
           (test->unbroken_rises && all >= test->unbroken_rises && growth->first <= 1 &&
            all == growth->last - growth->first);
}

static bool goes_on_to_the_end(const double *level, const struct growth_test *test, size_t end,
                               const struct growth *growth)
{
    const double *x = test->x;
    double finish = x[test->ends_with_loop ? end : test->count - 1], longest_gap = 0;
    for (size_t i = growth->first + 1, before = growth->first; i <= growth->last; i++)
        if (level[i] > level[i - 1])
            longest_gap = fmax(longest_gap, x[i] - x[before]), before = i;
    return x[growth->last] - x[growth->first] >= NEARLY_ALL * (finish - x[growth->first]) &&
           (!test->is_exact || finish - x[growth->last] <= LONGEST_PAUSE * longest_gap);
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

/* The samples from before cancel out, unless the curve falls and so replaces them. */
static double error_of_later_gain(const struct curve *curve, const struct curve *survivors,
                                  const struct growth_test *test, const struct growth *growth)
{
    const double *x = test->x;
    size_t before = growth->first;
    while (x[before + 1] <= x[growth->first] + (x[growth->last] - x[growth->first]) / 4)
        before++;
    bool falls = test->falls_unseen;
    for (size_t i = before; i < growth->last; i++)
        falls |= curve->value[i + 1] < curve->value[i];
    return sqrt(fmax(survivors->variance[growth->last] + (falls ? 1 : -1) * survivors->variance[before], 0));
}

/* A cache that is nearly full looks much like a trickle after a load, so growth in the second half alone must
 * be as even as by steps. */
static bool grows_from(const struct curve *curve, const struct curve *survivors, size_t end,
                       const struct growth_test *test, bool halfway, struct growth *growth)
{
    const double *x = test->x, *level = survivors->value;
    double finish = x[test->count - 1], work = finish - x[0];
    size_t from = 0;
    while (halfway && from < end && x[from] < x[0] + work / 2)
        from++;
    *growth =
        (struct growth){.first = from, .last = end, .base = level[from], .gain = level[end] - level[from]};
    if (growth->gain <= test->floor)
        return false;
    while (level[growth->first + 1] <= growth->base + NEGLIGIBLE * growth->gain)
        growth->first++;
    while (level[growth->last - 1] == level[end])
        growth->last--;
    double span = x[growth->last] - x[growth->first];
    if (span <= 0 || finish - x[growth->first] < SHORTEST_SHARE * work ||
        !goes_on_to_the_end(level, test, end, growth))
        return false;
    growth->slope = (level[growth->last] - level[growth->first]) / span;
    struct later later = later_quarters(level, x, growth);
    double share = later.gain / 3;
    double by_chance =
        fmax(error_of_quarter(level, x, growth), sqrt(survivors->variance[end] * share / level[end]));
    double strictly = halfway          ? EVEN_BY_STEPS * fmax(share, growth->gain / 4)
                      : test->is_exact ? EVEN_BY_STEPS * share - STANDARD_ERRORS * by_chance
                                       : 0;
    double error = error_of_later_gain(curve, survivors, test, growth);
    return later.least >= fmax(EVEN_BY_TIME * share, strictly) && later.gain >= LATER_SHARE * growth->gain &&
           later.gain > STANDARD_ERRORS * error && rises_often(level, test, from, growth) &&
           !has_happened_before(curve, x, growth) &&
           (rises_above_its_noise(curve, x, growth) ? ends_above_its_drift(curve, survivors, test, growth)
                                                    : has_steadily_rising_troughs(level, x, growth));
}

/* Teardown is not recovery, so a point near the end may be the last at which the blocks were held. */
static bool may_be_last(const struct growth_test *test, size_t point)
{
    const double *x = test->x;
    return (test->ends_with_loop && point + 2 == test->count) ||
           ((!test->ends_with_loop || point + 3 >= test->count) &&
            x[point] - x[0] >= NEARLY_ALL * (x[test->count - 1] - x[0]));
}

/* A teardown does not turn back, as a curve that wavers does. */
static bool falls_and_recovers(const struct curve *curve, size_t end, size_t count)
{
    bool fell = false;
    for (size_t i = end + 1; i < count; i++) {
        if (fell && curve->value[i] > curve->value[i - 1])
            return true;
        fell |= curve->value[i] < curve->value[end];
    }
    return false;
}

bool find_growth(const struct curve *curve, const struct growth_test *test, struct growth *growth)
{
    *growth = (struct growth){0};
    for (size_t end = test->count; end-- > 1 && may_be_last(test, end);) {
        struct curve survivors;
        struct growth found;
        if (falls_and_recovers(curve, end, test->count))
            continue;
        find_survivors(curve, end, &survivors);
        for (int halfway = 0; halfway <= 1; halfway++)
            if (grows_from(curve, &survivors, end, test, halfway, &found) && found.gain > growth->gain)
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
