#include "reports/analysis/phases.h"

#include <math.h>

bool loop_goes_round(const struct loop *loop)
{
    return loop->turns >= FEWEST_RISES && loop->turns > loop->runs;
}

bool is_in_users_loop(const struct site *site)
{
    for (const struct loop *loop = site->loop; loop; loop = loop->outer)
        if (is_users_loop(loop) && loop_goes_round(loop))
            return true;
    return false;
}

/* A library's loops within a gradient's computation, or around a model's `partial_fit`, are its own business.
 */
bool loop_trains(const struct loop *loop)
{
    return loop->has_backward_pass || loop->stack->frame->shows & SHOWS_TRAINING ||
           (is_users_loop(loop) && loop->shows & SHOWS_TRAINING);
}

/* Where several claim an epoch, as nested loops and threads do, the highest rank has it, and then the
 * longest. */
static int rank_of(const struct stretch *claim)
{
    if (claim->steps && claim->steps->unit == STEP_MARK)
        return 6;
    switch (claim->kind) {
    case PHASE_TRAINING:
        return claim->loop ? 5 : 4;
    case PHASE_SERVING:
        return 3;
    case PHASE_TEARDOWN:
        return 2;
    default:
        return is_users_loop(claim->loop);
    }
}

static bool outranks(const struct stretch *claim, const struct stretch *other)
{
    return rank_of(claim) != rank_of(other) ? rank_of(claim) > rank_of(other)
                                            : claim->last - claim->first > other->last - other->first;
}

static bool is_claimed(const struct stretch *owner)
{
    return owner->loop || owner->steps;
}

static void claim_epochs(struct stretch *owners, struct stretch claim)
{
    for (size_t epoch = claim.first; claim.last > claim.first && epoch <= claim.last; epoch++)
        if (!is_claimed(&owners[epoch]) || outranks(&claim, &owners[epoch]))
            owners[epoch] = claim;
}

static void claim_for_loops(const struct phases *phases, struct stretch *owners)
{
    FOR_EACH (const struct loop, loop, phases->work.image->loops) {
        bool tears_down = loop->stack->shows & SHOWS_TEARDOWN;
        /* One that begins again and again may have spent no time at all between its first run and its last.
         */
        if (tears_down ? loop->runs != 1 : !loop_goes_round(loop) || (loop->runs > 1 && !loop_trains(loop)))
            continue;
        enum phase_kind kind = tears_down          ? PHASE_TEARDOWN
                               : loop_trains(loop) ? PHASE_TRAINING
                                                   : PHASE_WORKING;
        claim_epochs(owners, (struct stretch){kind, loop, NULL, epoch_of(&phases->work, loop->first_tick),
                                              epoch_of(&phases->work, loop->last_tick)});
    }
}

static void claim_for_steps(const struct axis *steps, struct stretch *owners)
{
    size_t first = steps->epoch[0], last = steps->epoch[steps->count - 1];
    claim_epochs(owners, (struct stretch){steps->unit == STEP_REQUEST ? PHASE_SERVING : PHASE_TRAINING, NULL,
                                          steps, first - (first > 0), last - 1});
}

static void list_stretches(struct phases *phases, const struct stretch *owners)
{
    for (size_t epoch = 0; epoch < phases->work.epochs; epoch++) {
        const struct stretch *owner = &owners[epoch];
        if (!is_claimed(owner))
            continue;
        if (!epoch || owner->loop != owner[-1].loop || owner->steps != owner[-1].steps) {
            phases->stretches[phases->count] = *owner;
            phases->stretches[phases->count++].first = epoch;
        }
        phases->stretches[phases->count - 1].last = epoch;
    }
}

static bool is_mostly_asleep(const struct axis *work, const struct stretch *stretch)
{
    const struct image *image = work->image;
    const struct sample *from = image->samples, *to = &image->now;
    for (const struct sample *sample = from; sample < image->samples + image->sample_count; sample++) {
        from = epoch_of(work, sample->tick) <= stretch->first ? sample : from;
        to = to == &image->now && epoch_of(work, sample->tick) > stretch->last ? sample : to;
    }
    double time = (double)(to->work_ns + to->waited_ns) - (double)(from->work_ns + from->waited_ns);
    return (double)to->cpu_ns - (double)from->cpu_ns < (1 - NEARLY_ALL) * time;
}

static void name_plain_loops(struct phases *phases, double floor_bytes)
{
    struct curves held = {0};
    const struct axis *work = &phases->work;
    FOR_EACH (const struct site, site, work->image->sites)
        if (phases->count && !site->is_startup)
            add_site_curves(work, site, &held);
    for (size_t i = 0; i < phases->count; i++) {
        struct stretch *stretch = &phases->stretches[i];
        if (stretch->kind != PHASE_WORKING)
            continue;
        const double *level = held.bytes.value;
        bool rose =
            fmax(level[stretch->last], level[stretch->last + 1]) - level[stretch->first] > floor_bytes;
        bool is_followed = i + 1 < phases->count && stretch[1].kind != PHASE_TEARDOWN;
        stretch->kind = rose && is_followed                        ? PHASE_LOADING
                        : !rose && is_mostly_asleep(work, stretch) ? PHASE_IDLING
                                                                   : PHASE_WORKING;
    }
}

/* Those are the ranks of a distributed job, talking to each other. */
static bool requests_are_part_of_training(const struct image *image)
{
    uint64_t within = 0;
    for (const struct sample *sample = image->samples + 1; sample < image->samples + image->sample_count;
         sample++)
        if (sample[-1].backward_passes && sample->backward_passes < image->now.backward_passes &&
            sample->requests > sample[-1].requests)
            within += sample->requests - sample[-1].requests;
    return (double)within > SHORTEST_SHARE * (double)image->now.requests;
}

/* Training may be too short to be a phase, and still show what the load before it was for. */
static void find_latest_start(struct phases *phases)
{
    for (size_t i = 0; i < phases->step_count; i++)
        phases->latest_start = MAX(phases->latest_start, phases->steps[i].epoch[0]);
    FOR_EACH (const struct loop, loop, phases->work.image->loops)
        if (!phases->is_marked && loop_trains(loop) &&
            !(loop->outer && loop_trains(loop->outer) && loop_goes_round(loop->outer)))
            phases->latest_start = MAX(phases->latest_start, epoch_of(&phases->work, loop->first_tick) + 1);
}

struct phases *phases_new(const struct image *image, double floor_bytes)
{
    struct phases *phases = g_new0(struct phases, 1);
    phases->axes = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    axis_of_work(image, &phases->work);
    phases->step_count = phases->is_marked = axis_of_steps(image, STEP_MARK, &phases->steps[0]);
    if (!phases->is_marked && image->has_phases) {
        phases->step_count += axis_of_steps(image, STEP_BACKWARD, &phases->steps[0]);
        if (!requests_are_part_of_training(image))
            phases->step_count += axis_of_steps(image, STEP_REQUEST, &phases->steps[phases->step_count]);
    }
    struct stretch owners[MLEAK_EPOCHS] = {0};
    claim_for_loops(phases, owners);
    for (size_t i = 0; i < phases->step_count; i++)
        claim_for_steps(&phases->steps[i], owners);
    list_stretches(phases, owners);
    find_latest_start(phases);
    name_plain_loops(phases, floor_bytes);
    return phases;
}

void phases_free(struct phases *phases)
{
    g_hash_table_unref(phases->axes);
    g_free(phases);
}

const struct axis *phases_axis_of(struct phases *phases, const struct loop *loop)
{
    struct axis *axis = g_hash_table_lookup(phases->axes, loop);
    if (!axis) {
        axis_of_loop(&phases->work, loop, axis = g_new(struct axis, 1));
        g_hash_table_insert(phases->axes, (void *)loop, axis);
    }
    return axis;
}

const struct stretch *stretch_at(const struct phases *phases, size_t epoch)
{
    for (size_t i = 0; i < phases->count; i++)
        if (phases->stretches[i].first <= epoch && epoch <= phases->stretches[i].last)
            return &phases->stretches[i];
    return NULL;
}
