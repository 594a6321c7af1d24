#include "reports/render/sentences.h"

#include "reports/render/keepers.h"

void put_verdict(GString *out, const struct report *report)
{
    guint leaks = 0, failing = count_strict_failures(report);
    FOR_EACH (struct finding, finding, report->findings)
        leaks += finding->kind == KIND_LEAK;
    bool only_small = leaks == 1 && ((struct finding *)report->findings->pdata[0])->cause == CAUSE_SMALL_LOSS;
    bool some_are_known = false;
    FOR_EACH (struct finding, finding, report->excused)
        some_are_known |= finding->kind == KIND_LEAK && finding->excuse != EXCUSE_BUDGET;
    if (only_small)
        g_string_append(out, some_are_known ? "1 new small leak" : "1 small leak");
    else if (leaks)
        put_counted(out, leaks, some_are_known ? "new leak" : "leak", some_are_known ? "new leaks" : "leaks");
    else if (is_over_budget(report))
        g_string_append(out, "over budget");
    else if (failing)
        put_counted(out, failing, "accumulation fails --strict", "accumulations fail --strict");
    else if (report->verdict == VERDICT_INCONCLUSIVE)
        g_string_append(out, "inconclusive");
    else if (report->findings->len)
        g_string_append(out, "no leak, but memory grows");
    else
        g_string_append(out, some_are_known         ? "no new leak"
                             : report->excused->len ? "no leak that counts"
                                                    : "no leak");
}

void put_job(GString *out, const struct report *report)
{
    if (!report->run->processes->len)
        return;
    const struct process *root = report->run->processes->pdata[0];
    g_string_append(out, report->verdict == VERDICT_INCONCLUSIVE ? " for `" : " in `");
    put_command(out, root->image->command);
    g_string_append(out, "` (");
    put_end(out, root);
    g_string_append(out, root->end == END_RUNNING ? " for " : " after ");
    put_duration(out, (double)root->duration_ns / 1e9);
    uint64_t peak = 0;
    FOR_EACH (struct process, process, report->run->processes)
        peak = MAX(peak, process->peak_resident);
    g_string_append(out, ", ");
    if (report->run->processes->len > 1) {
        put_counted(out, report->run->processes->len, "process", "processes");
        g_string_append(out, ", the largest ");
    }
    put_bytes(out, (double)peak);
    g_string_append(out, " resident)");
}

void put_sensitivity(GString *out, const struct report *report)
{
    bool saw_growth = report->accumulations->len || report->has_unnamed_growth;
    g_string_append(out, saw_growth ? "looked for leaks of " : "would have seen growth of ");
    put_bytes(out, report->floor_bytes);
    bool is_sampled = report->sampled_floor > report->floor_bytes * 1.5;
    if (is_sampled) {
        g_string_append(out, " (");
        put_bytes(out, report->sampled_floor);
        g_string_append(out, report->resting_floor ? " on the busiest lines" : " on the busiest lines)");
    }
    if (report->resting_floor) {
        g_string_append(out, is_sampled ? ", " : " (");
        put_bytes(out, report->resting_floor);
        g_string_append(out, " while it rested)");
    }
    g_string_append(out, " or ");
    put_counted(out, report->floor_count, "handle", "handles");
    if (saw_growth) {
        g_string_append(out, report->accumulations->len
                                 ? ", and names other growth from "
                                 : ". Some lines grew and were not judged leaks, each by under ");
        put_bytes(out, report->accumulation_floor);
    }
    g_string_append_c(out, '.');
    if (report->huge_gpu_block) {
        g_string_append(out, " Not seen into: one block of ");
        put_bytes(out, report->huge_gpu_block);
        g_string_append(out, " on the GPU, which may be a pool.");
    }
}

static void put_amount(GString *out, double amount, bool as_count)
{
    if (as_count)
        put_number(out, amount);
    else
        put_bytes(out, amount);
}

void put_pace(GString *out, double per_second, bool as_count)
{
    static const struct {
        const char *name;
        double seconds;
    } periods[] = {{"second", 1}, {"minute", 60}, {"hour", 3600}};
    size_t period = 0;
    while (period + 1 < G_N_ELEMENTS(periods) &&
           per_second * periods[period].seconds < (as_count ? 1 : 10240))
        period++;
    put_amount(out, per_second * periods[period].seconds, as_count);
    g_string_append_printf(out, " per %s", periods[period].name);
}

static void put_subject(GString *out, const struct finding *finding)
{
    static const char *const subjects[] = {[KIND_FRAGMENTATION] = "Fragmentation",
                                           [KIND_COPY_ON_WRITE] = "Copy-on-write memory",
                                           [KIND_UNTRACKED] = "Untracked memory"};
    if (finding->cause == CAUSE_SMALL_LOSS) {
        g_string_append(out, "A little memory");
    } else if (finding->private_pool) {
        g_string_append(out, "Memory mapped by ");
        put_untrusted(out, finding->private_pool->name);
    } else {
        g_string_append(out,
                        is_of_blocks(finding) ? resources[finding->resource].title : subjects[finding->kind]);
    }
}

void put_title(GString *out, const struct finding *finding)
{
    const struct resource *resource = &resources[finding->resource];
    bool has_count = is_of_blocks(finding) && !finding->private_pool;
    put_subject(out, finding);
    if (finding->kind == KIND_ACCUMULATION)
        g_string_append(out, finding->growing ? " accumulated at " : " accumulated");
    else if (finding->growing)
        g_string_append_printf(out, " grow%s %s",
                               has_count && g_str_has_suffix(resource->title, "s") ? "" : "s",
                               finding->by_count ? "by " : "");
    else
        g_string_append(out,
                        finding->cause == CAUSE_SMALL_LOSS ? " is lost in an installed program" : " is lost");
    if (finding->growing && finding->per_step) {
        put_amount(out, finding->per_step, finding->by_count);
        g_string_append(out, finding->step.kind == STEP_REQUEST ? " per request" : " per step");
    } else if (finding->growing) {
        put_pace(out, finding->per_second, finding->by_count);
    }
    g_string_append(out, finding->estimated ? ": about " : ": ");
    if (finding->bytes)
        put_bytes(out, finding->bytes);
    if (has_count) {
        g_string_append(out, finding->bytes ? " in " : "");
        put_counted(out, finding->count, resource->one, resource->many);
    }
}

void put_keeper_and_line(GString *out, const struct finding *finding)
{
    const struct trace *trace = main_trace(finding);
    if (finding->keepers->len)
        put_keeper(g_string_append(out, ", kept by "), finding->keepers->pdata[0]);
    if (trace->culprit) {
        g_string_append(out, trace == &finding->trace || trace == &finding->request ? ", from " : " at ");
        put_location(out, trace->culprit);
    }
}

void put_title_and_line(GString *out, const struct finding *finding)
{
    put_title(out, finding);
    put_keeper_and_line(out, finding);
}

void put_excuse(GString *out, const struct finding *finding)
{
    if (finding->excuse != EXCUSE_SUPPRESSION) {
        g_string_append(out, finding->excuse == EXCUSE_BASELINE ? "in the baseline" : "within the budget");
        return;
    }
    g_string_append(out, "suppressed by ");
    put_untrusted(out, finding->suppression->text);
    g_string_append(out, " (");
    put_untrusted(out, finding->suppression->file);
    g_string_append_printf(out, ":%u)", finding->suppression->line);
}

void put_budget(GString *out, const struct report *report, enum budget_kind kind)
{
    static const struct {
        const char *what, *unit;
    } words[BUDGET_COUNT] = {[BUDGET_GROWTH] = {"growth", ""},
                             [BUDGET_GROWTH_PER_STEP] = {"growth", " per step"},
                             [BUDGET_GROWTH_PER_SECOND] = {"growth", " per second"},
                             [BUDGET_PEAK] = {"peak resident memory", ""},
                             [BUDGET_GPU_PEAK] = {"peak GPU memory", ""}};
    const struct budget *budget = &report->budgets[kind];
    g_string_append_printf(out, "%s of ", words[kind].what);
    put_bytes(out, budget->used);
    g_string_append_printf(out, "%s is %s the budget of ", words[kind].unit,
                           is_exceeded(budget) ? "over" : "within");
    put_bytes(out, budget->limit);
    g_string_append(out, words[kind].unit);
}

void put_unused(GString *out, const struct suppression *suppression)
{
    put_untrusted(out, suppression->file);
    g_string_append_printf(out, ":%u: ", suppression->line);
    put_untrusted(out, suppression->text);
    g_string_append(out, " matched nothing");
}
