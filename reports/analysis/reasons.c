#include "reports/analysis/reasons.h"

#include <math.h>

/* A buffer that is filled and emptied may end at its fullest. */
static bool was_emptied_before(const double *level, const struct episode *episode)
{
    double half = level[episode->last] / 2, highest = 0;
    for (size_t i = 0; i < episode->last; i++) {
        highest = fmax(highest, level[i]);
        if (highest > half && level[i] <= highest / 2)
            return true;
    }
    return false;
}

/* What is freed only as the job ends, by returning from its functions, was held for all of it. */
static bool job_went_on_without(const struct judge *judge, const struct episode *episode)
{
    size_t release = epoch_of_release(judge, episode);
    const struct phases *phases = judge->phases;
    const double *x = phases->work.x;
    for (size_t i = 0; release && i < phases->count; i++)
        if (phases->stretches[i].last > release && phases->stretches[i].kind != PHASE_TEARDOWN)
            return true;
    return release && !phases->count && x[release] < NEARLY_ALL * x[phases->work.epochs];
}

/* The first steps make the optimiser's state and the gradients. */
static bool precedes_the_work(const struct judge *judge, const struct episode *episode)
{
    const struct phases *phases = judge->phases;
    const struct stretch *midway = stretch_at(phases, (episode->first + episode->last) / 2);
    bool is_in_earlier_work = midway && is_training_or_serving(midway) && episode->last > midway->first + 2;
    if (phases->latest_start && episode->last <= phases->latest_start + 1 && !is_in_earlier_work)
        return true;
    for (size_t i = 0; i < phases->step_count; i++)
        if (phases->steps[i].x[MAX(phases->steps[i].point_of_epoch[MAX(episode->last, 1) - 1], 0)] <
            FEWEST_RISES)
            return true;
    return false;
}

unsigned count_rises(const struct episode *episode)
{
    const double *level = episode_level(episode);
    unsigned rises = 0;
    for (size_t i = episode->first + 1, highest = episode->first; i <= episode->last; i++)
        if (level[i] > level[highest])
            rises++, highest = i;
    return rises;
}

/* A notebook's cells and a pool's tasks are the user's code in a library's loop. */
static bool spans_turns(const struct judge *judge, const struct episode *episode, const struct site *site)
{
    for (const struct loop *loop = site->loop; loop; loop = loop->outer) {
        struct mleak_level turns[MOST_POINTS] = {0};
        mleak_resample(loop->history, loop->history_length, judge->image->epoch_shift, turns,
                       episode->last + 1);
        if (!(loop->stack->shows & SHOWS_RESULT) && !is_users_loop(loop) &&
            turns[episode->last].count - turns[episode->first].count >= MANY_RISES)
            return true;
    }
    return false;
}

/* A quick loop may fit into one epoch, but it leaves many blocks. */
bool came_at_once(const struct judge *judge, const struct episode *episode, const struct site *tallest)
{
    if (tallest->was_filled && !tallest->was_enlarged && tallest->peak_count < FEWEST_RISES)
        return true; /* its size was settled when it was mapped */
    if (count_rises(episode) >= FEWEST_RISES &&
        !(judge->image->has_phases && tallest->stack && tallest->stack->shows & SHOWS_RESULT &&
          !spans_turns(judge, episode, tallest)))
        return false;
    return !is_in_users_loop(tallest) || episode->curves->count.value[episode->last] < FEWEST_RISES;
}

double hidden_peak(const struct site *site, bool by_count)
{
    for (const struct loop *loop = site->loop; loop; loop = loop->outer)
        if (loop_trains(loop))
            return 0;
    return !site->history || site->peak_count < MANY_RISES ? 0
           : by_count                                      ? site->peak_count
                                                           : (double)site->peak_bytes;
}

enum accumulation_reason reason_for(const struct judge *judge, const struct episode *episode,
                                    const struct site *tallest)
{
    const double *level = episode_level(episode);
    double peak = hidden_peak(tallest, episode->by_count);
    /* Where the curve is too coarse to show a release, the site's peak and its last fall do. */
    if (ended_with_its_task(judge->image, tallest->resource) || was_dropped(judge, episode) ||
        was_emptied_before(level, episode) ||
        (was_let_go(tallest) && peak > level[episode->last] / 2 && !epoch_of_release(judge, episode)))
        return REASON_RELEASED;
    if (!count_rises(episode) || peak > 2 * level[episode->last])
        return was_let_go(tallest) || !precedes_the_work(judge, episode) ? REASON_RELEASED : REASON_LOADED;
    if (precedes_the_work(judge, episode) || was_joined(judge, episode))
        return REASON_LOADED;
    return job_went_on_without(judge, episode)     ? REASON_RELEASED
           : came_at_once(judge, episode, tallest) ? REASON_LOADED
                                                   : REASON_STOPPED;
}
