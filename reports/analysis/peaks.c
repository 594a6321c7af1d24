#include "reports/analysis/peaks.h"

#include "reports/analysis/peak_lines.h"
#include "reports/gate/budgets.h"

#include <math.h>
#include <signal.h>

#define WELL_ABOVE 0.5    /* of the usual level; a machine is seldom chosen with more than that to spare */
#define FLOORS_TO_TELL 64 /* no job dies of less */
#define MARK_IS_WITHIN (1 / 16.0) /* of the peak: twice the slack that the shim allows itself */

/* A peak while it is being worked out. Heights leave out files' pages, which the kernel can drop. */
struct summit {
    struct peak *peak;
    struct moment_held held;
    double height;
    double asked; /* beyond that, by a process that died before anyone could see it used */
    double fall;  /* from there to the end of the work */
    uint64_t tick;
};

static double held_at_mark(const struct site *site)
{
    return site->bytes_at_mark;
}

static double held_at_end(const struct site *site)
{
    return (double)site->held.bytes;
}

static double held_at_highest_total(const struct site *site)
{
    return (double)site->bytes_at_peak;
}

static double sum_held(const struct image *image, enum mleak_place place,
                       double (*bytes_of)(const struct site *))
{
    double sum = 0;
    FOR_EACH (const struct site, site, image->sites)
        sum += mleak_place_of(site->resource) == place ? bytes_of(site) : 0;
    return sum;
}

static bool is_much_more(const struct judge *judge, double bytes, double than)
{
    return bytes - than > fmax(MARK_IS_WITHIN * than, FLOORS_FOR_A_TOTAL * judge->floor_bytes);
}

/* Nothing but the cgroup's counter tells the kernel's SIGKILL from another's. */
static bool may_have_died_of_memory(const struct image *image)
{
    const struct process *process = image->process;
    return image == process->image && process->end == END_KILLED &&
           (!process->signal || process->signal == SIGKILL);
}

static void set_moment(struct summit *summit, const struct mark *mark,
                       double (*bytes_of)(const struct site *))
{
    struct peak *peak = summit->peak;
    summit->held = (struct moment_held){bytes_of, .latest = mark->latest_site};
    summit->height = (double)mark->bytes;
    summit->tick = mark->tick;
    peak->bytes = summit->height + (double)mark->file;
    peak->timing = TIMING_MARKED;
    peak->seconds = (double)mark->wall_ns / 1e9;
    peak->step_kind = mark->steps             ? STEP_MARK
                      : mark->backward_passes ? STEP_BACKWARD
                      : mark->requests        ? STEP_REQUEST
                                              : STEP_NONE;
    peak->steps = (double)(mark->steps             ? mark->steps
                           : mark->backward_passes ? mark->backward_passes
                                                   : mark->requests);
}

static void set_last_moment(struct summit *summit, double height, double file)
{
    const struct image *image = summit->peak->image;
    const struct sample *now = &image->now;
    set_moment(summit,
               &(struct mark){.latest_site = image->latest_site,
                              .tick = now->tick,
                              .wall_ns = now->wall_ns,
                              .steps = now->steps,
                              .backward_passes = now->backward_passes,
                              .requests = now->requests,
                              .bytes = (int64_t)CLAMP(height, 0, 0x1p60),
                              .file = (int64_t)CLAMP(file, 0, 0x1p60)},
               held_at_end);
}

static bool has_room_to_fill(const struct site *site)
{
    return site && site->resource == MLEAK_MAPPING && site->reserved && site->live.count;
}

static const struct site *latest_mapping(const struct image *image)
{
    const struct site *latest = NULL;
    FOR_EACH (const struct site, site, image->sites)
        if (has_room_to_fill(site) && (!latest || site->open_epoch.tick >= latest->open_epoch.tick))
            latest = site;
    return has_room_to_fill(image->latest_site) ? image->latest_site : latest;
}

/* A process that is killed while it fills a block reaches no hook, so its mark stays behind. Whoever waited
 * for it heard of the true peak. Failing that, all that is known is what it had asked for. */
static void climb_to_death(const struct judge *judge, struct summit *summit)
{
    const struct image *image = judge->image;
    const struct process *process = image->process;
    const struct memory *memory = &image->now.memory;
    const struct mark *mark = &image->marks[MLEAK_ON_HOST];
    double last_read = (double)image->peak_resident,
           at_mark = sum_held(image, MLEAK_ON_HOST, summit->held.bytes_of);
    double held = sum_held(image, MLEAK_ON_HOST, held_at_end);
    double unfilled = has_room_to_fill(image->latest_site) ? (double)image->latest_site->reserved : 0;
    bool rose = is_much_more(judge, (double)process->peak_resident, fmax(last_read, summit->peak->bytes));
    bool did_not_rise = !rose && process->outcome && process->outcome->end &&
                        !is_much_more(judge, (double)process->outcome->peak_resident, last_read);
    bool is_at_mark = process->out_of_memory && !is_much_more(judge, at_mark, held);
    if (!rose && !is_at_mark &&
        (did_not_rise || !mark->is_set || !is_much_more(judge, held + unfilled, at_mark)))
        return;
    double before = summit->height;
    set_last_moment(summit, (double)process->peak_resident - memory->file, memory->file);
    summit->peak->timing = TIMING_AT_DEATH;
    summit->peak->seconds =
        fmax(summit->peak->seconds,
             (double)(process->started_ns + process->duration_ns - image->started_ns) / 1e9);
    if (rose) {
        double unseen = summit->height - memory->anonymous - memory->shared - fmax(held - at_mark, 0);
        summit->held.filling = latest_mapping(image);
        summit->held.filled =
            summit->held.filling ? CLAMP(unseen, 0, (double)summit->held.filling->reserved) : 0;
    } else if (!did_not_rise) {
        summit->peak->is_lower_bound = true;
        summit->held.filling = image->latest_site;
        summit->held.filled = unfilled;
        summit->asked = fmax(before + held + unfilled - at_mark - summit->height, 0);
    }
}

static void find_host_summit(const struct judge *judge, struct summit *summit)
{
    const struct image *image = judge->image;
    const struct memory *memory = &image->now.memory;
    if (image->marks[MLEAK_ON_HOST].is_set) {
        set_moment(summit, &image->marks[MLEAK_ON_HOST], held_at_mark);
    } else {
        summit->held.bytes_of = held_at_highest_total;
        summit->peak->bytes = (double)image->peak_resident;
        summit->height = summit->peak->bytes - memory->file;
    }
    summit->fall = fmax(summit->height - memory->anonymous - memory->shared,
                        sum_held(image, MLEAK_ON_HOST, summit->held.bytes_of) -
                            sum_held(image, MLEAK_ON_HOST, held_at_end));
    if (may_have_died_of_memory(image))
        climb_to_death(judge, summit);
}

static void find_gpu_summit(const struct judge *judge, struct summit *summit)
{
    const struct image *image = judge->image;
    double held = sum_held(image, MLEAK_ON_GPU, held_at_end);
    if (!image->marks[MLEAK_ON_HOST].is_set) { /* a GPU's is set only once it has freed something */
        summit->held.bytes_of = held_at_highest_total;
        summit->peak->bytes = summit->height = sum_held(image, MLEAK_ON_GPU, held_at_highest_total);
    } else if (held > (double)image->marks[MLEAK_ON_GPU].bytes) {
        set_last_moment(summit, held, 0);
    } else {
        set_moment(summit, &image->marks[MLEAK_ON_GPU], held_at_mark);
    }
    summit->fall = summit->height - held;
}

static void find_phase(const struct judge *judge, const struct summit *summit)
{
    struct peak *peak = summit->peak;
    const struct phases *phases = judge->phases;
    size_t epoch = epoch_of(&phases->work, summit->tick);
    const struct stretch *stretch = stretch_at(phases, epoch);
    /* One long call may follow a loop's last turn within the same epoch. */
    if (stretch && stretch->loop && !is_training_or_serving(stretch) &&
        stretch->loop->last_tick < summit->tick && !(summit->held.latest && summit->held.latest->loop))
        stretch = NULL;
    peak->has_phase = stretch != NULL;
    if (stretch) {
        peak->phase = stretch->kind;
        /* A library's plain loop may be that of a thread which had no part in it. */
        bool tells = stretch->loop && (is_users_loop(stretch->loop) || is_training_or_serving(stretch));
        peak->loop = tells ? locate_loop(judge->symbols, stretch->loop) : NULL;
    }
    for (const struct stretch *other = phases->stretches; other < phases->stretches + phases->count;
         other++) {
        peak->follows_training |= other->kind == PHASE_TRAINING && other->last < epoch;
        peak->precedes_training |= other->kind == PHASE_TRAINING && other->first > epoch;
    }
}

static bool is_well_above(const struct judge *judge, const struct peak *peak, double rise)
{
    return rise >= fmax(WELL_ABOVE * peak->usual, FLOORS_TO_TELL * judge->floor_bytes);
}

static void add_peak(const struct judge *judge, const struct routine *routine, enum mleak_place place,
                     double budget, bool only_notable, struct report *report)
{
    const struct image *image = judge->image;
    struct peak *peak = peak_new(image, place);
    struct summit summit = {.peak = peak};
    (place == MLEAK_ON_GPU ? find_gpu_summit : find_host_summit)(judge, &summit);
    double counted = budgeted_peak(image, place);
    double recorded = sum_held(image, place, summit.held.bytes_of);
    double usual = peak->bytes > 0 ? usual_height(judge, routine, place, summit.height, recorded) : 0;
    double rise = summit.height - usual;
    peak->usual = fmin(usual + (place == MLEAK_ON_HOST ? usual_file_pages(routine) : 0), peak->bytes);
    peak->highest =
        is_much_more(judge, counted, peak->bytes) || (budget && counted > budget && peak->bytes <= budget)
            ? counted
            : 0;
    /* What stays to the end is growth or a load, and the findings and accumulations are about those. */
    double stands_out = peak->timing == TIMING_AT_DEATH ? rise + summit.asked : fmin(rise, summit.fall);
    bool is_last = image == image->process->image;
    peak->reason = place == MLEAK_ON_HOST && is_last && image->process->out_of_memory ? PEAK_DEATH
                   : budget && counted > budget                                       ? PEAK_BUDGET
                   : peak->timing && is_well_above(judge, peak, stands_out)           ? PEAK_HEIGHT
                                                                                      : PEAK_PLAIN;
    if (!peak->reason && (only_notable || !is_last || peak->bytes <= 0)) {
        peak_free(peak);
        return;
    }
    summit.held.has_passed = peak->timing != TIMING_AT_DEATH && summit.fall > rise / 2;
    double unreported = find_peak_lines(judge, routine, &summit.held, rise + summit.asked, peak);
    peak->is_of_growth =
        unreported < rise + summit.asked && unreported < rise / 2 && !is_well_above(judge, peak, unreported);
    if (peak->reason == PEAK_HEIGHT && !is_well_above(judge, peak, unreported))
        peak->reason = PEAK_PLAIN;
    if (peak->timing)
        find_phase(judge, &summit);
    g_ptr_array_add(report->peaks, peak);
}

void add_peaks(const struct judge *judge, const double *budgets, bool only_notable, struct report *report)
{
    if (judge->image->from_snapshots)
        return;
    struct routine routine;
    find_routine(judge->phases, &routine);
    add_peak(judge, &routine, MLEAK_ON_HOST, budgets[BUDGET_PEAK], only_notable, report);
    add_peak(judge, &routine, MLEAK_ON_GPU, budgets[BUDGET_GPU_PEAK], only_notable, report);
}

static int compare_peaks(gconstpointer first, gconstpointer second)
{
    const struct peak *one = *(struct peak *const *)first, *other = *(struct peak *const *)second;
    return one->reason != other->reason ? (int)other->reason - (int)one->reason
                                        : compare_numbers(&other->bytes, &one->bytes);
}

void sort_peaks(struct report *report)
{
    g_ptr_array_sort(report->peaks, compare_peaks);
}
