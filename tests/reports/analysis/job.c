#include "tests/reports/analysis/job.h"

#include "reports/analysis/analyse.h"

#include <math.h>

enum { TICKS = 2, SECOND = 1000000000 }; /* of an epoch */

static struct run *run;
static struct image *image;
static struct symbols *symbols;
static struct report *report;

struct sample *sample_at(int epoch)
{
    return epoch < END ? &image->samples[epoch] : &image->now;
}

static void add_process(void)
{
    image->process = g_new(struct process, 1);
    *image->process = (struct process){image, .children = g_ptr_array_new(), .is_root = true,
                                       .duration_ns = image->now.wall_ns};
    g_ptr_array_add(run->processes, image->process);
}

struct image *start_job(void)
{
    g_clear_pointer(&report, report_free);
    g_clear_pointer(&symbols, symbols_free);
    g_clear_pointer(&run, run_free);
    run = run_new();
    symbols = symbols_new(run);
    g_ptr_array_add(run->images, image = image_new("job"));
    image->executable = "python";
    image->python_version = 312;
    image->rank = -1;
    image->end = MLEAK_END_EXITED;
    image->is_root = image->has_phases = image->has_heap_statistics = image->search_finished = true;
    image->floor_bytes = MIB;
    image->floor_count = 32;
    image->epoch_shift = 1;
    image->samples = g_new(struct sample, image->sample_count = END);
    for (int epoch = 0; epoch <= END; epoch++) {
        uint64_t ns = (uint64_t)epoch * SECOND;
        *sample_at(epoch) = (struct sample){epoch * TICKS - (epoch == END), ns, ns, .cpu_ns = ns};
    }
    add_process();
    return image;
}

double ramp(int epoch, int from, int until)
{
    return (double)(CLAMP(epoch, from, until) - from) / (until - from);
}

void add_steps(enum step_kind kind, int from, int until, int steps)
{
    for (int epoch = from; epoch <= END; epoch++) {
        struct sample *sample = sample_at(epoch);
        uint64_t *count = kind == STEP_MARK       ? &sample->steps
                          : kind == STEP_BACKWARD ? &sample->backward_passes
                                                  : &sample->requests;
        *count += steps * (MIN(epoch, until) - from) / (until - from);
    }
}

/* It comes at the epoch's end, and so after any loop that ends in it. */
void add_wait(int epoch, int seconds)
{
    uint64_t ns = (uint64_t)seconds * SECOND;
    for (int later = epoch + 1; later <= END; later++)
        sample_at(later)->waited_ns += ns, sample_at(later)->wall_ns += ns;
    FOR_EACH (struct loop, loop, image->loops) {
        loop->first_waited_ns += (int)loop->first_tick / TICKS > epoch ? ns : 0;
        loop->last_waited_ns += (int)loop->last_tick / TICKS > epoch ? ns : 0;
    }
}

static const struct stack *add_line(const struct stack *caller, bool is_users, unsigned shows)
{
    struct frame frame = {.python = true,
                          .function = "main",
                          .owner = is_users ? OWNER_USER : OWNER_LIBRARY,
                          .is_users = is_users,
                          .shows = shows};
    frame.file = frame.path = "/nonexistent/job.py";
    frame.line = g_hash_table_size(run->frames) + 1;
    struct stack stack = {run_frame(run, frame), caller, shows | (caller ? caller->shows : 0)};
    return run_keep(run, NULL, &stack, sizeof stack);
}

const struct stack *users_line(const struct stack *caller)
{
    return add_line(caller, true, 0);
}

const struct stack *librarys_line(const struct stack *caller, unsigned shows)
{
    return add_line(caller, false, shows);
}

struct loop *add_loop(int from, int until, int turns)
{
    struct loop loop = {users_line(NULL),
                        .first_tick = from * TICKS,
                        .last_tick = until * TICKS - 1,
                        .looks = 10000,
                        .runs = 1,
                        .turns = turns,
                        .has_counter = true,
                        .history = run_allocate(run, END * sizeof(struct mleak_point)),
                        .history_length = until - from};
    for (int i = 0; i < until - from; i++) {
        int over = turns * i / (until - from);
        loop.history[i] = (struct mleak_point){(float)((from + i) * TICKS), {.count = (float)over}};
    }
    return run_keep(run, image->loops, &loop, sizeof loop);
}

struct loop *add_training(int from, int until, int turns)
{
    struct loop *loop = add_loop(from, until, turns);
    loop->has_backward_pass = true;
    return loop;
}

struct loop *add_teardown(int from, int until)
{
    struct loop *loop = add_loop(from, until, 1);
    loop->stack = librarys_line(NULL, SHOWS_TEARDOWN);
    return loop;
}

struct site *add_site(const struct loop *loop)
{
    struct site site = {image->sites->len,
                        MLEAK_HEAP,
                        users_line(loop ? loop->stack : NULL),
                        .loop = loop,
                        .history = run_allocate(run, END * sizeof(struct mleak_point)),
                        .history_length = END - 1};
    return run_keep(run, image->sites, &site, sizeof site);
}

struct site *add_growth(const struct loop *loop, int from, int until, double mib)
{
    struct site *site = add_site(loop);
    HOLD(site, mib * ramp(e, from, until));
    return site;
}

void hold(struct site *site, int epoch, double mib, double blocks)
{
    site->live = site->held = (struct amount){.bytes = llround(mib * MIB), .count = llround(blocks)};
    if (!epoch)
        site->peak_bytes = site->peak_count = 0;
    if (!site->peak_bytes)
        site->first_tick = epoch * TICKS;
    site->peak_bytes = site->bytes_at_peak = MAX(site->peak_bytes, site->held.bytes);
    site->peak_count = MAX(site->peak_count, (uint32_t)site->held.count);
    if (epoch < END)
        site->open_epoch = site->history[epoch] =
            (struct mleak_point){(float)(epoch * TICKS), level_of(&site->held)};
}

const struct report *judge_job(void)
{
    g_clear_pointer(&report, report_free);
    return report = analyse(run, symbols, &(struct analysis_settings){0});
}

const char *answers(void)
{
    g_autoptr(GString) words = g_string_new("");
    judge_job();
    FOR_EACH (const struct finding, finding, report->findings) {
        g_string_append_printf(words, ", %s", finding_kind_name(finding->kind));
        if (finding->step.kind)
            g_string_append_printf(words, " per %s", step_kind_name(finding->step.kind));
    }
    FOR_EACH (const struct finding, finding, report->accumulations)
        g_string_append_printf(words, ", %s", reason_name(finding->reason));
    return run_string(run, words->len ? words->str + strlen(", ") : "nothing");
}
