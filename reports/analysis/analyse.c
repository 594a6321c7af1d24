#include "reports/analysis/analyse.h"

#include "common/values.h"
#include "reports/analysis/extras.h"
#include "reports/analysis/failures.h"
#include "reports/analysis/gaps.h"
#include "reports/analysis/holdings.h"
#include "reports/analysis/merge.h"
#include "reports/analysis/one_bug.h"
#include "reports/analysis/peaks.h"
#include "reports/analysis/roles.h"
#include "reports/analysis/untraced.h"
#include "reports/gate/budgets.h"
#include "reports/support/progress.h"

#include <math.h>

/* Enough to pass the test for growth 19 times in 20; see tests/reports/analysis/test_growth.c. */
enum { SAMPLES_TO_BE_SEEN = 40 };

/* What is gathered over all images. */
struct analysis {
    const struct analysis_settings *settings;
    struct symbols *symbols;
    struct report *report;
    GPtrArray *findings;
    GHashTable *calls, *forecast;
};

static void add_extras(const struct judge *judge, const struct analysis *analysis)
{
    unsigned extras = analysis->settings->extras;
    struct report *report = analysis->report;
    list_failures(judge->image, judge->symbols, !(extras & WITH_FAILURES), report);
    add_peaks(judge, analysis->settings->budgets, !(extras & WITH_PEAKS), report);
    FOR_EACH (struct pool, pool, judge->image->pools)
        if (pool->allocations)
            g_ptr_array_add(report->pools, pool);
    if (extras & WITH_CALLS)
        add_calls(judge, analysis->calls, report);
    if (extras & WITH_TIMELINES)
        add_timelines(judge, report);
    if (extras & WITH_FORECAST)
        add_forecast(judge, analysis->forecast, report);
}

static void note_steps(const struct phases *phases, struct report *report)
{
    report->has_steps |= phases->step_count > 0;
    for (size_t i = 0; i < phases->count; i++)
        report->has_steps |= phases->stretches[i].loop && turns_are_known(phases->stretches[i].loop);
    struct axis marks = {0};
    axis_of_steps(phases->work.image, STEP_MARK, &marks);
    if (marks.count && steps_are_crowded(&marks))
        add_remark_once(report->notes, (struct remark){.kind = REMARK_CROWDED_STEPS});
}

/* Growth must first wake a shim that rests, and then be enough to be seen. */
static void note_least_seen(const struct image *image, struct report *report)
{
    double sampled = image->sampled_bytes > report->floor_bytes
                         ? SAMPLES_TO_BE_SEEN * image->sampled_squares / image->sampled_bytes
                         : 0;
    report->sampled_floor = fmax(report->sampled_floor, sampled);
    if (image->resting_margin > 0)
        report->resting_floor =
            fmax(report->resting_floor, image->resting_margin + fmax(sampled, report->floor_bytes));
}

static void judge_image(const struct image *image, const struct analysis *analysis)
{
    struct report *report = analysis->report;
    g_autoptr(GHashTable) blamed = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) found = g_ptr_array_new();
    struct phases *phases = phases_new(image, report->floor_bytes);
    struct judge judge = {image,
                          analysis->symbols,
                          phases,
                          phases->is_marked && !steps_ended_early(image) ? &phases->steps[0] : &phases->work,
                          .floor_bytes = report->floor_bytes,
                          .floor_count = report->floor_count,
                          .blamed = blamed,
                          .findings = found};
    note_steps(phases, report);
    find_growing_sites(&judge);
    find_lost_blocks(&judge);
    find_growing_pools(&judge);
    find_fragmented_pools(&judge);
    find_other_causes(&judge);
    find_unobserved_growth(&judge);
    note_missed_search(&judge, report);
    note_hidden_pools(&judge, report);
    find_accumulations(&judge, report);
    if (analysis->settings->suppressions)
        apply_suppressions(&judge, analysis->settings->suppressions);
    add_keepers(&judge);
    find_bounded_keepers(&judge);
    add_holders(&judge, report);
    add_phases(&judge, report);
    add_extras(&judge, analysis);
    phases_free(phases);
    FOR_EACH (struct finding, finding, found)
        g_ptr_array_add(analysis->findings, finding);
    note_least_seen(image, report);
}

static void choose_floors(struct report *report, const struct analysis_settings *settings, GPtrArray *judged)
{
    const struct image *first = report->run->images->len ? report->run->images->pdata[0] : NULL;
    uint64_t bytes = first ? first->floor_bytes : DEFAULT_FLOOR_BYTES;
    uint64_t count = first ? first->floor_count : DEFAULT_FLOOR_COUNT;
    report->floor_bytes = settings->floor_bytes ? (double)settings->floor_bytes
                                                : floor_for_budgets((double)bytes, settings->budgets, judged);
    report->accumulation_floor = FLOORS_FOR_A_TOTAL * report->floor_bytes;
    report->floor_count = (double)(settings->floor_count ? settings->floor_count : count);
    if (report->floor_bytes < (double)bytes && (settings->floor_bytes || settings->budgets[BUDGET_GROWTH]))
        add_remark(report->notes, (struct remark){.kind = REMARK_FLOOR_BELOW_RECORDED});
}

struct report *analyse(struct run *run, struct symbols *symbols, const struct analysis_settings *settings)
{
    struct report *report = report_new(run);
    g_autoptr(GPtrArray) judged = g_ptr_array_new(), findings = g_ptr_array_new();
    g_autoptr(GHashTable) calls = call_index_new();
    g_autoptr(GHashTable) forecast = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    report->helpers_judged = settings->judge_helpers;
    assign_roles(run);
    FOR_EACH (struct image, image, run->images)
        if (is_part_of_job(image) || settings->judge_helpers)
            g_ptr_array_add(judged, image);
    choose_floors(report, settings, judged);
    progress_stage(judged->len > 1 ? "judging process" : "judging", judged->len);
    FOR_EACH (struct image, image, judged) {
        judge_image(image, &(struct analysis){settings, symbols, report, findings, calls, forecast});
        progress_advance();
    }
    merge_findings(findings, settings->suppressions, settings->baseline, report);
    apply_budgets(settings->budgets, judged, report);
    /* Only now that all is excused, so that the gate does not depend on what a snapshot saw. */
    merge_by_keepers(report->findings);
    merge_by_keepers(report->excused);
    merge_by_keepers(report->accumulations);
    sort_peaks(report);
    finish_forecast(report);
    if (settings->suppressions)
        suppressions_add_unused(settings->suppressions, report->unused_suppressions);
    if (settings->list_unreleased) {
        progress_stage("naming what was held", 0);
        list_unreleased(symbols, report);
    }
    note_gaps(report, judged);
    note_untraced(report, judged, settings->allowed_untraced);
    symbols_add_notes(symbols, report->notes);
    bool leaks = report->findings->len && ((struct finding *)report->findings->pdata[0])->kind == KIND_LEAK;
    report->verdict = leaks ? VERDICT_LEAK : report->losses->len ? VERDICT_INCONCLUSIVE : VERDICT_CLEAN;
    return report;
}
