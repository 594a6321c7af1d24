#include "reports/analysis/usual.h"

#include <math.h>

#define FOR_EACH_SAMPLE(sample, image)                                                                      \
    for (const struct sample *sample = (image)->samples; sample < (image)->samples + (image)->sample_count; \
         sample++)

static bool is_steady_loop(const struct stretch *stretch)
{
    return stretch->kind == PHASE_WORKING || stretch->kind == PHASE_IDLING;
}

/* Epochs without a sample passed within one long call, such as that which fills a peak's block. */
static bool take_epochs(const struct phases *phases, bool (*fits)(const struct stretch *),
                        struct routine *routine)
{
    bool found = false;
    FOR_EACH_SAMPLE(sample, phases->work.image)
    {
        size_t epoch = epoch_of(&phases->work, sample->tick);
        const struct stretch *stretch = stretch_at(phases, epoch);
        if (!fits || (stretch && fits(stretch))) {
            routine->turn_of_epoch[epoch] = (int)epoch;
            found = true;
        }
    }
    return found;
}

void find_routine(const struct phases *phases, struct routine *routine)
{
    routine->work = &phases->work;
    memset(routine->turn_of_epoch, -1, sizeof routine->turn_of_epoch);
    const struct axis *steps = NULL;
    for (size_t i = 0; i < phases->step_count; i++)
        steps = steps && steps->count >= phases->steps[i].count ? steps : &phases->steps[i];
    if (steps)
        memcpy(routine->turn_of_epoch, steps->point_of_epoch, steps->epochs * sizeof(int));
    else if (!take_epochs(phases, is_training_or_serving, routine) &&
             !take_epochs(phases, is_steady_loop, routine))
        take_epochs(phases, NULL, routine);
}

/* `by_epoch` is NAN where nothing is known. So is the result, if that is everywhere. */
static double median_of_turns(const struct routine *routine, const double *by_epoch,
                              double (*within_turn)(double, double))
{
    double turns[MOST_POINTS];
    size_t count = 0;
    int last = -1;
    for (size_t epoch = 0; epoch < routine->work->epochs; epoch++) {
        int turn = routine->turn_of_epoch[epoch];
        if (turn < 0 || isnan(by_epoch[epoch]))
            continue;
        if (turn != last)
            turns[count++] = by_epoch[epoch];
        turns[count - 1] = within_turn(turns[count - 1], by_epoch[epoch]);
        last = turn;
    }
    qsort(turns, count, sizeof *turns, compare_numbers);
    return count ? turns[(count - 1) / 2] : NAN;
}

static double usual_on_gpu(const struct judge *judge, const struct routine *routine)
{
    struct curves lows;
    total_curves(judge, MLEAK_GPU, &lows);
    FOR_EACH_SAMPLE(sample, judge->image)
    {
        double *level = &lows.bytes.value[epoch_of(routine->work, sample->tick)];
        *level = fmax(*level, (double)sample->most_on_gpu);
    }
    return fmax(median_of_turns(routine, lows.bytes.value, fmax), 0);
}

static double usual_on_host(const struct routine *routine, double height, double recorded)
{
    const struct axis *work = routine->work;
    double seen[MOST_POINTS], in_sites[MOST_POINTS], last_read[MOST_POINTS], least = INFINITY;
    for (size_t epoch = 0; epoch < work->epochs; epoch++) {
        seen[epoch] = in_sites[epoch] = NAN;
        last_read[epoch] = (double)work->memory[epoch]->anonymous + work->memory[epoch]->shared;
    }
    FOR_EACH_SAMPLE(sample, work->image)
    {
        size_t epoch = epoch_of(work, sample->tick);
        if (!sample->most_on_host)
            continue;
        seen[epoch] = (double)sample->most_on_host;
        in_sites[epoch] = (double)sample->most_recorded;
        least = routine->turn_of_epoch[epoch] < 0 ? least : fmin(least, seen[epoch]);
    }
    double usual = median_of_turns(routine, seen, fmax);
    if (isnan(usual))
        return fmax(median_of_turns(routine, last_read, fmax), 0);
    /* malloc may keep a peak's pages for good, and then only the sites show that it has passed. */
    return fmin(usual, fmax(height - (recorded - median_of_turns(routine, in_sites, fmax)), least));
}

double usual_height(const struct judge *judge, const struct routine *routine, enum mleak_place place,
                    double height, double recorded)
{
    return fmin(place == MLEAK_ON_GPU ? usual_on_gpu(judge, routine)
                                      : usual_on_host(routine, height, recorded),
                height);
}

double usual_file_pages(const struct routine *routine)
{
    double pages[MOST_POINTS];
    for (size_t epoch = 0; epoch < routine->work->epochs; epoch++)
        pages[epoch] = routine->work->memory[epoch]->file;
    return fmax(median_of_turns(routine, pages, fmax), 0);
}

double usually_held_by(const struct judge *judge, const struct routine *routine, GPtrArray *sites)
{
    struct curves lows;
    sum_curves(judge, sites, &lows);
    return fmax(median_of_turns(routine, lows.bytes.value, fmin), 0);
}
