#include "reports/analysis/lasting.h"

#include <math.h>

struct search {
    const struct judge *judge;
    const struct subject *subject;
    struct lasting_growth *found;
    bool ruled_out[MOST_POINTS]; /* the epochs in which steps have shown that it does not last */
};

/* Freeing what a function had, outside any loop, is teardown as well. A leak makes it slow. */
static bool is_teardown(const struct search *search, size_t epoch)
{
    const struct stretch *stretch = stretch_at(search->judge->phases, epoch);
    const struct site *site = search->subject->site;
    const double *level = search->subject->curve->value;
    return stretch ? stretch->kind == PHASE_TEARDOWN
                   : site && site->was_returned_from && epoch && level[epoch] < level[epoch - 1];
}

/* With no loop to go by: half of it came in a burst of work, after the process had slept for nearly all the
 * time. */
static bool is_burst(const struct search *search)
{
    const struct axis *work = &search->judge->phases->work;
    const double *level = search->subject->curve->value;
    size_t first = search->found->first, last = search->found->last, halfway = last;
    while (halfway > first && level[halfway] > (level[first] + level[last]) / 2)
        halfway--;
    double slept = work->waited_ns[halfway];
    return slept > NEARLY_ALL * (slept + time_between(work, halfway, last));
}

/* Start-up, loading and teardown are set aside. */
static bool takes_nearly_all_the_time(const struct search *search)
{
    const struct phases *phases = search->judge->phases;
    const struct axis *work = &phases->work;
    const struct loop *loop = search->found->axis->loop;
    size_t first = loop ? epoch_of(work, loop->first_tick) : search->found->first,
           end = MIN((loop ? epoch_of(work, loop->last_tick) : search->found->last) + 1, work->epochs);
    /* With no loop to place them, the waits of the last epochs may have come after it. */
    double waited_until =
        loop ? (double)loop->last_waited_ns : work->waited_ns[MAX(search->found->last, first + 1) - 1];
    double own = work->x[end] - work->x[first] + waited_until -
                 (loop ? (double)loop->first_waited_ns : work->waited_ns[first]);
    double others = is_teardown(search, end) ? 0 : fmax(work->waited_ns[end] - waited_until, 0);
    for (size_t epoch = end; epoch < work->epochs; epoch++)
        others += is_teardown(search, epoch) ? 0 : time_between(work, epoch, epoch + 1);
    for (const struct stretch *stretch = phases->stretches; stretch < phases->stretches + phases->count;
         stretch++)
        if (stretch->last <= first && (stretch->kind == PHASE_WORKING || is_training_or_serving(stretch)))
            others += time_between(work, stretch->first, stretch->last);
    return (loop || !is_burst(search)) && own >= NEARLY_ALL * (own + others) &&
           own >= SHORTEST_SHARE * work->x[work->epochs];
}

/* With no counter, a loop that always allocates in the same place is never seen to turn. */
static bool may_go_round(const struct loop *loop)
{
    return loop_goes_round(loop) || (!loop->has_counter && loop->runs == 1 && is_users_loop(loop));
}

/* A call that never returned has no result. */
static bool is_one_calls_result(const struct search *search)
{
    const struct site *site = search->subject->site;
    if (!site || !site->stack || !(site->stack->shows & SHOWS_RESULT) || !search->judge->image->has_phases ||
        search->judge->image->end != MLEAK_END_EXITED)
        return false;
    for (const struct stack *at = site->stack; !(at->frame->shows & SHOWS_RESULT) && at->caller;
         at = at->caller)
        if (at->frame->is_users)
            return false;
    for (const struct loop *loop = site->loop; loop; loop = loop->outer)
        if (!(loop->stack->shows & SHOWS_RESULT) && may_go_round(loop))
            return false;
    return true;
}

/* Steps know better than a clock does. */
static bool was_ruled_out(const struct search *search)
{
    const struct lasting_growth *found = search->found;
    const double *level = search->subject->curve->value;
    double within = 0;
    for (size_t epoch = found->first; epoch < found->last; epoch++)
        within += search->ruled_out[epoch] ? level[epoch + 1] - level[epoch] : 0;
    return within >= NEARLY_ALL * (level[found->last] - level[found->first]);
}

static bool falls_between_points(const struct curve *by_epoch, const struct axis *axis)
{
    for (size_t epoch = axis->epoch[axis->count / 2] + 1;
         axis->count <= FEW_POINTS && epoch + 2 < axis->epoch[axis->count - 1]; epoch++)
        if (by_epoch->value[epoch] < by_epoch->value[epoch - 1])
            return true;
    return false;
}

static bool lasts_on(struct search *search, const struct axis *axis)
{
    const struct subject *subject = search->subject;
    struct lasting_growth *found = search->found;
    bool is_plain = axis->loop ? !loop_trains(axis->loop) && !search->judge->phases->is_marked : !axis->unit;
    bool is_exact = axis->unit && !subject->is_total;
    struct growth_test test = {.x = axis->x,
                               .count = axis->count,
                               .floor = subject->floor,
                               .rises = subject->is_total ? RISES_OF_A_TOTAL : MANY_RISES,
                               .unbroken_rises = is_exact ? FEWEST_RISES + is_plain : 0,
                               .is_exact = is_exact,
                               .falls_unseen = falls_between_points(subject->curve, axis),
                               .ends_with_loop = axis->loop || axis->unit};
    *found = (struct lasting_growth){axis, .is_by_elimination = is_plain};
    project_curve(subject->curve, axis, &found->curve);
    bool grows = find_growth(&found->curve, &test, &found->growth);
    if (!grows && is_exact && axis->loop && axis->count <= FEW_POINTS) {
        project_midway(subject->curve, axis, &found->curve);
        grows = find_growth(&found->curve, &test, &found->growth) && found->growth.first <= 1;
    }
    if (!grows) {
        if (is_exact && axis->count > FEW_POINTS)
            for (size_t epoch = axis->epoch[0]; epoch < axis->epoch[axis->count - 1]; epoch++)
                search->ruled_out[epoch] = true;
        return false;
    }
    found->first = axis->epoch[found->growth.first];
    found->last = axis->epoch[found->growth.last];
    return (axis->unit || !was_ruled_out(search)) &&
           (!is_plain || (found->last > search->judge->phases->latest_start + 1 &&
                          takes_nearly_all_the_time(search) && !is_one_calls_result(search)));
}

static bool lasts_in_loop(struct search *search, const struct loop *loop)
{
    return lasts_on(search, phases_axis_of(search->judge->phases, loop));
}

/* A loop within another is the steps of an epoch if it does most of the work, in long runs. Any other is part
 * of one step, and what it allocates rises evenly with its turns whether or not the steps go on adding to it.
 */
static bool turns_are_steps(const struct loop *loop)
{
    if (!is_users_loop(loop) || loop->runs <= 1 || !loop->outer)
        return is_users_loop(loop);
    return (double)loop->looks >= NEARLY_ALL * (double)loop->outer->looks &&
           loop->turns / loop->runs >= loop->runs &&
           (!loop->has_counter || !loop->outer->has_counter ||
            (double)loop->runs >= NEARLY_ALL * (double)loop->outer->turns);
}

/* Innermost first, so that the rate is by the finest steps that are known. */
static bool lasts_in_own_loops(struct search *search, bool training, bool in_turns)
{
    for (const struct loop *loop = search->subject->site ? search->subject->site->loop : NULL; loop;
         loop = loop->outer)
        if (may_go_round(loop) && loop_trains(loop) == training && turns_are_known(loop) == in_turns &&
            (training || turns_are_steps(loop)) && lasts_in_loop(search, loop))
            return true;
    return false;
}

/* Other threads and tasks work for a phase too, without having its loop on their stacks. */
static bool lasts_in_phases(struct search *search, bool in_turns)
{
    const struct phases *phases = search->judge->phases;
    for (const struct stretch *stretch = phases->stretches; stretch < phases->stretches + phases->count;
         stretch++)
        if (stretch->loop && stretch->kind != PHASE_TEARDOWN && turns_are_known(stretch->loop) == in_turns &&
            lasts_in_loop(search, stretch->loop))
            return true;
    return false;
}

/* A few folds or epochs make too few rises among the steps that they contain. */
static bool lasts_around_marks(struct search *search)
{
    const struct axis *marks = &search->judge->phases->steps[0];
    for (const struct loop *loop = search->subject->site ? search->subject->site->loop : NULL; loop;
         loop = loop->outer) {
        /* The marks of its first epoch may have come before it. */
        int first = marks->point_of_epoch[epoch_of(marks, loop->first_tick) + 1],
            last = marks->point_of_epoch[epoch_of(marks, loop->last_tick)];
        if (loop->runs == 1 && loop->turns <= MANY_RISES && turns_are_known(loop) &&
            marks->x[MAX(last, 0)] - marks->x[MAX(first, 0)] >= MLEAK_FEWEST_STEPS &&
            lasts_in_loop(search, loop))
            return true;
    }
    return false;
}

/* Whether nearly all of the growth came in that many rises, with the points between them level. */
static bool is_staircase(const struct lasting_growth *found, uint64_t stairs)
{
    const struct growth *growth = &found->growth;
    double rises[MOST_POINTS], stayed = found->curve.value[growth->last], all = 0, largest = 0;
    size_t count = 0;
    for (size_t i = growth->last; i-- > growth->first; stayed -= rises[count++])
        all += rises[count] = fmax(stayed - found->curve.value[i], 0);
    qsort(rises, count, sizeof *rises, compare_numbers);
    for (size_t i = 1; i <= MIN(stairs, count); i++)
        largest += rises[count - i];
    return stairs * FEWEST_RISES <= count && largest >= NEARLY_ALL * all;
}

/* What is kept once for each epoch or fold has no even rate by the steps within them. */
static void prefer_outer_loop(struct search search)
{
    struct lasting_growth *by_steps = search.found, by_turns;
    search.found = &by_turns;
    for (const struct loop *loop = search.subject->site ? search.subject->site->loop : NULL; loop;
         loop = loop->outer) {
        if (is_users_loop(loop) && loop_trains(loop) && turns_are_known(loop) &&
            is_staircase(by_steps, loop->turns) && lasts_in_loop(&search, loop)) {
            *by_steps = by_turns;
            return;
        }
    }
}

bool find_lasting_growth(const struct judge *judge, const struct subject *subject,
                         struct lasting_growth *found)
{
    struct search search = {judge, subject, .found = found};
    const struct phases *phases = judge->phases;
    for (size_t i = 0; i < phases->step_count; i++) {
        if (!lasts_on(&search, &phases->steps[i]))
            continue;
        if (!phases->is_marked)
            prefer_outer_loop(search);
        return true;
    }
    if (phases->is_marked)
        return lasts_around_marks(&search) ||
               (steps_ended_early(judge->image) && lasts_on(&search, &phases->work));
    for (int in_turns = 1; in_turns >= 0; in_turns--)
        if (lasts_in_own_loops(&search, true, in_turns) || lasts_in_own_loops(&search, false, in_turns) ||
            lasts_in_phases(&search, in_turns))
            return true;
    return lasts_on(&search, &phases->work);
}

bool total_keeps_growing(const struct judge *judge, const struct curve *curve, struct lasting_growth *found)
{
    return find_lasting_growth(
        judge, &(struct subject){curve, FLOORS_FOR_A_TOTAL * judge->floor_bytes, .is_total = true}, found);
}

double rise_meanwhile(const struct curve *by_epoch, const struct lasting_growth *found)
{
    struct curve curve = {0};
    project_curve(by_epoch, found->axis, &curve);
    return curve.value[found->growth.last] - curve.value[found->growth.first];
}

void describe_lasting_growth(const struct judge *judge, const struct lasting_growth *found,
                             struct finding *finding)
{
    describe_growth(found->axis, &found->curve, &found->growth, finding);
    if (found->axis->unit == STEP_TURN)
        finding->step.loop = locate_loop(judge->symbols, counter_of(found->axis->loop));
}
