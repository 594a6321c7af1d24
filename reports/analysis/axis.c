#include "reports/analysis/axis.h"

#include <math.h>

struct moment {
    double work_ns, paging_ns, waited_ns, wall_ns;
    const struct sample *counts;
    const struct memory *memory;
};

static double between(uint64_t from, uint64_t to, double share)
{
    return (double)from + (double)(MAX(to, from) - from) * share;
}

/* The clocks run on between two samples, but the steps stand still: a sample is taken as soon as an epoch is
 * entered, so it has the count with which that epoch and any skipped ones began. */
static struct moment moment_between(const struct sample *before, const struct sample *after, double share,
                                    const struct memory *memory)
{
    return (struct moment){.counts = after,
                           .waited_ns = between(before->waited_ns, after->waited_ns, share),
                           .work_ns = between(before->work_ns, after->work_ns, share),
                           .paging_ns = between(before->paging_ns, after->paging_ns, share),
                           .wall_ns = between(before->wall_ns, after->wall_ns, share),
                           .memory = memory};
}

static struct moment moment_at(const struct image *image, uint64_t tick)
{
    const struct sample *before = &image->samples[0], *after = &image->now;
    /* A process killed while thinning its samples leaves some out of order. */
    for (const struct sample *sample = before; sample < image->samples + image->sample_count; sample++) {
        if (sample->tick <= tick && sample->tick >= before->tick)
            before = sample;
        if (sample->tick >= tick && sample->tick < after->tick)
            after = sample;
    }
    double share =
        after->tick > before->tick ? (double)(tick - before->tick) / (double)(after->tick - before->tick) : 0;
    bool in_this_epoch = after->tick >> image->epoch_shift == tick >> image->epoch_shift;
    return moment_between(before, after, share, in_this_epoch ? &after->memory : &before->memory);
}

/* Slow pages make a leak seem to level off, and a cache seem not to. But the kernel tells its own time from
 * the program's only by sampling, so it is left out in full only where enough work remains to hide the error.
 */
static double share_of_paging_to_leave_out(const struct sample *end)
{
    return fmin(fmax((double)end->work_ns - (double)end->paging_ns, 0) / KERNEL_TIME_KNOWN_NS, 1);
}

static struct moment start_of(const struct axis *axis, size_t epoch)
{
    const struct image *image = axis->image;
    return epoch < axis->epochs ? moment_at(image, (uint64_t)epoch << image->epoch_shift)
                                : moment_between(&image->now, &image->now, 0, &image->now.memory);
}

static uint64_t steps_of(const struct sample *sample, enum step_kind unit)
{
    return unit == STEP_MARK       ? sample->steps
           : unit == STEP_BACKWARD ? sample->backward_passes
                                   : sample->requests;
}

static void start_axis(const struct image *image, enum step_kind unit, const struct loop *loop,
                       struct axis *axis)
{
    *axis = (struct axis){image, unit, loop, .epochs = (size_t)(image->now.tick >> image->epoch_shift) + 1};
    memset(axis->point_of_epoch, -1, sizeof axis->point_of_epoch);
}

/* The epochs of one step share a point. */
static void add_epoch(struct axis *axis, size_t epoch, double x, double seconds, const struct memory *memory)
{
    double last = axis->count ? axis->x[axis->count - 1] : 0;
    if (!axis->unit || !axis->count || x > last) {
        axis->x[axis->count] = fmax(x, last);
        axis->seconds[axis->count] = seconds;
        axis->memory[axis->count] = memory;
        axis->epoch[axis->count++] = epoch;
    }
    axis->point_of_epoch[epoch] = (int)axis->count - 1;
}

static void lay_out(const struct image *image, enum step_kind unit, struct axis *axis)
{
    double left_out = share_of_paging_to_leave_out(&image->now);
    start_axis(image, unit, NULL, axis);
    for (size_t epoch = 0; epoch <= axis->epochs; epoch++) {
        struct moment moment = start_of(axis, epoch);
        double x =
            unit ? (double)steps_of(moment.counts, unit) : moment.work_ns - left_out * moment.paging_ns;
        if (!unit)
            axis->waited_ns[epoch] = moment.waited_ns;
        if (!unit || x > 0)
            add_epoch(axis, epoch, x, moment.wall_ns / 1e9, moment.memory);
    }
}

void axis_of_work(const struct image *image, struct axis *axis)
{
    lay_out(image, STEP_NONE, axis);
}

bool axis_of_steps(const struct image *image, enum step_kind unit, struct axis *axis)
{
    if (steps_of(&image->now, unit) < (unit == STEP_MARK ? MLEAK_FEWEST_STEPS : 1))
        return false;
    lay_out(image, unit, axis);
    return axis->count > (unit == STEP_MARK ? MANY_RISES : FEWEST_RISES);
}

size_t epoch_of(const struct axis *axis, uint64_t tick)
{
    return (size_t)MIN(tick >> axis->image->epoch_shift, axis->epochs - 1);
}

double time_between(const struct axis *work, size_t first, size_t end)
{
    return work->x[end] - work->x[first] + work->waited_ns[end] - work->waited_ns[first];
}

static bool was_seen_enough(const struct loop *loop)
{
    return !loop->is_brief && !(loop->stack->frame->shows & SHOWS_BATCHES) &&
           (loop->has_counter ? loop->runs == 1 || loop->runs <= loop->looks / LOOKS_TO_COUNT
                              : loop->turns <= loop->advances / ADVANCES_TO_COUNT);
}

const struct loop *counter_of(const struct loop *loop)
{
    const struct loop *source = loop->source;
    bool keeps_pace =
        source && !loop->has_counter && source->runs == loop->runs && source->turns >= loop->turns;
    return keeps_pace && was_seen_enough(source) ? source : was_seen_enough(loop) ? loop : NULL;
}

void axis_of_loop(const struct axis *work, const struct loop *loop, struct axis *axis)
{
    struct mleak_level turns[MOST_POINTS];
    size_t first = epoch_of(work, loop->first_tick), last = epoch_of(work, loop->last_tick);
    const struct loop *counter = counter_of(loop);
    start_axis(work->image, counter ? STEP_TURN : STEP_NONE, loop, axis);
    if (counter) {
        mleak_resample(counter->history, counter->history_length, work->image->epoch_shift, turns, last + 1);
        turns[last + 1].count = (float)counter->turns;
    }
    for (size_t epoch = first; epoch <= last + 1; epoch++) {
        /* What follows the loop in its last epoch must not lower a turn that has a point already. */
        if (axis->unit && epoch == last && epoch > first && turns[epoch].count == turns[epoch - 1].count)
            continue;
        add_epoch(axis, epoch, axis->unit ? turns[epoch].count : work->x[epoch], work->seconds[epoch],
                  work->memory[epoch]);
    }
}

bool steps_are_crowded(const struct axis *axis)
{
    return axis->count <= MIN(axis->image->now.steps * 3 / 4, FEW_POINTS);
}

bool steps_ended_early(const struct image *image)
{
    uint64_t marked_ns = 0;
    for (uint32_t i = 0; i < image->sample_count && image->samples[i].steps < image->now.steps; i++)
        marked_ns = image->samples[i].work_ns;
    return (double)marked_ns < SHORTEST_SHARE * (double)image->now.work_ns;
}

/* The stored points, then the epoch that is still open, and the level that has lasted since. */
static void resample_site(const struct axis *axis, const struct site *site, struct mleak_level *levels)
{
    unsigned shift = axis->image->epoch_shift;
    size_t stored = site->history_length;
    g_autofree struct mleak_point *points = g_new(struct mleak_point, stored + 2);
    if (stored)
        memcpy(points, site->history, stored * sizeof *points);
    struct mleak_level held = level_of(&site->held);
    const struct mleak_point *open = &site->open_epoch;
    points[stored] = *open;
    points[stored + 1] =
        (struct mleak_point){ldexpf(floorf(ldexpf(open->tick, -(int)shift)) + 1, (int)shift), held};
    mleak_resample(points, stored + 2, shift, levels, axis->epochs);
    levels[axis->epochs] = held;
}

void add_site_curves(const struct axis *axis, const struct site *site, struct curves *sum)
{
    struct mleak_level levels[MOST_POINTS];
    resample_site(axis, site, levels);
    for (size_t epoch = 0; epoch <= axis->epochs;) {
        int point = axis->point_of_epoch[epoch];
        struct mleak_level low = levels[epoch];
        for (; epoch <= axis->epochs && axis->point_of_epoch[epoch] == point; epoch++)
            if (levels[epoch].bytes < low.bytes ||
                (levels[epoch].bytes == low.bytes && levels[epoch].count < low.count))
                low = levels[epoch];
        if (point < 0)
            continue;
        sum->bytes.value[point] += low.bytes;
        sum->bytes.variance[point] += low.variance;
        sum->count.value[point] += low.count;
    }
}

void project_curve(const struct curve *by_epoch, const struct axis *axis, struct curve *curve)
{
    for (size_t epoch = 0; epoch <= axis->epochs; epoch++) {
        int point = axis->point_of_epoch[epoch];
        if (point >= 0 && (epoch == axis->epoch[point] || by_epoch->value[epoch] < curve->value[point])) {
            curve->value[point] = by_epoch->value[epoch];
            curve->variance[point] = by_epoch->variance[epoch];
        }
    }
}

void project_midway(const struct curve *by_epoch, const struct axis *axis, struct curve *curve)
{
    project_curve(by_epoch, axis, curve);
    size_t end = epoch_of(axis, axis->loop->last_tick);
    for (size_t point = 0; point + 1 < axis->count; point++) {
        size_t lowest = (axis->epoch[point] + MIN(axis->epoch[point + 1], end)) / 2;
        for (size_t epoch = lowest; epoch < end; epoch++)
            lowest = by_epoch->value[epoch] < by_epoch->value[lowest] ? epoch : lowest;
        curve->value[point] = by_epoch->value[lowest];
        curve->variance[point] = by_epoch->variance[lowest];
    }
}

int compare_numbers(const void *one, const void *other)
{
    double first = *(const double *)one, second = *(const double *)other;
    return (first > second) - (first < second);
}

/* An epoch may begin before or after its step has allocated, so the slope can be a step out. The median of
 * the epochs' own slopes is not, and is taken unless the growth is too uneven for the two to agree. */
static double growth_per_step(const double *x, const double *level, const struct growth *growth)
{
    double slopes[MOST_POINTS];
    size_t count = 0;
    for (size_t i = growth->first; i < growth->last; i++)
        slopes[count++] = (level[i + 1] - level[i]) / (x[i + 1] - x[i]);
    qsort(slopes, count, sizeof *slopes, compare_numbers);
    double median = slopes[count / 2], steps = x[growth->last] - x[growth->first];
    return fabs(median - growth->slope) * steps < 1.5 * median ? median : growth->slope;
}

static uint64_t rested_by(const struct axis *axis, size_t point)
{
    return start_of(axis, axis->epoch[point]).counts->rested_ns;
}

/* A line may have grown unseen while the shim rested. What follows the last rest has the true rate. */
static struct growth since_last_rest(const struct axis *axis, const double *level, struct growth whole)
{
    struct growth awake = whole;
    unsigned rises = 0;
    for (awake.first = whole.last;
         awake.first > whole.first && rested_by(axis, awake.first - 1) == rested_by(axis, whole.last);
         awake.first--)
        rises += level[awake.first] > level[awake.first - 1];
    double span = axis->x[awake.last] - axis->x[awake.first];
    if (awake.first == whole.first || rises < MANY_RISES || span <= 0)
        return whole;
    awake.slope = (level[awake.last] - level[awake.first]) / span;
    return awake.slope > whole.slope ? awake : whole;
}

void describe_growth(const struct axis *axis, const struct curve *curve, const struct growth *whole,
                     struct finding *finding)
{
    struct growth awake = since_last_rest(axis, curve->value, *whole);
    const struct growth *growth = &awake;
    /* The later half sets the pace of the clock, as the first point may lie before a long import. */
    size_t middle = (growth->first + growth->last) / 2;
    double span = axis->x[growth->last] - axis->x[middle];
    double seconds = axis->seconds[growth->last] - axis->seconds[middle];
    finding->growing = true;
    finding->steady_from = axis->seconds[end_of_warm_up(curve, axis->x, whole)];
    finding->per_step = axis->unit ? growth_per_step(axis->x, curve->value, growth) : 0;
    finding->step.kind = axis->unit;
    finding->per_second = seconds > 0 ? growth->slope * span / seconds : 0;
    for (size_t i = 0, point = 0; i < CURVE_POINTS; i++) {
        double x = axis->x[0] + (axis->x[growth->last] - axis->x[0]) * (double)(i + 1) / CURVE_POINTS;
        while (point < growth->last && (axis->x[point + 1] <= x || i + 1 == CURVE_POINTS))
            point++;
        finding->curve[i] = curve->value[point];
    }
}
