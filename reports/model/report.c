#include "reports/model/report.h"

struct finding *finding_new(enum finding_kind kind, enum mleak_resource resource,
                            const struct process *process)
{
    struct finding *finding = g_new(struct finding, 1);
    *finding = (struct finding){.kind = kind,
                                .resource = resource,
                                .processes = g_ptr_array_new(),
                                .trace.stack = g_ptr_array_new(),
                                .related = g_ptr_array_new(),
                                .examples = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(finding->processes, (void *)process);
    return finding;
}

static void trace_clear(struct trace *trace)
{
    g_ptr_array_unref(trace->stack);
    g_free(trace->source);
}

void finding_free(struct finding *finding)
{
    g_ptr_array_unref(finding->processes);
    trace_clear(&finding->trace);
    g_ptr_array_unref(finding->related);
    g_ptr_array_unref(finding->examples);
    g_free(finding->pattern);
    g_free(finding);
}

void holding_free(struct holding *holding)
{
    g_ptr_array_unref(holding->stack);
    g_free(holding);
}

struct shortage *shortage_new(const struct refusal *refusal, const struct process *process, bool notable)
{
    struct shortage *shortage = g_new(struct shortage, 1);
    *shortage = (struct shortage){refusal, process, notable, .trace.stack = g_ptr_array_new(),
                                  .holders = g_ptr_array_new_with_free_func((GDestroyNotify)holding_free)};
    return shortage;
}

static void shortage_free(struct shortage *shortage)
{
    trace_clear(&shortage->trace);
    g_ptr_array_unref(shortage->holders);
    g_free(shortage);
}

struct failure *failure_new(const struct failed_call *call, const struct process *process, bool notable)
{
    struct failure *failure = g_new(struct failure, 1);
    *failure = (struct failure){call, process, notable, .trace.stack = g_ptr_array_new()};
    return failure;
}

static void failure_free(struct failure *failure)
{
    trace_clear(&failure->trace);
    g_free(failure);
}

struct report *report_new(const struct run *run)
{
    struct report *report = g_new(struct report, 1);
    *report = (struct report){.run = run,
                              .findings = g_ptr_array_new_with_free_func((GDestroyNotify)finding_free),
                              .holders = g_ptr_array_new_with_free_func((GDestroyNotify)holding_free),
                              .pools = g_ptr_array_new(),
                              .shortages = g_ptr_array_new_with_free_func((GDestroyNotify)shortage_free),
                              .failures = g_ptr_array_new_with_free_func((GDestroyNotify)failure_free),
                              .losses = g_ptr_array_new_with_free_func(g_free),
                              .notes = g_ptr_array_new_with_free_func(g_free)};
    return report;
}

void report_free(struct report *report)
{
    g_ptr_array_unref(report->findings);
    g_ptr_array_unref(report->holders);
    g_ptr_array_unref(report->pools);
    g_ptr_array_unref(report->shortages);
    g_ptr_array_unref(report->failures);
    g_ptr_array_unref(report->losses);
    g_ptr_array_unref(report->notes);
    if (report->unreleased)
        g_ptr_array_unref(report->unreleased);
    g_free(report);
}

const char *finding_kind_name(enum finding_kind kind)
{
#define X(id, name) name,
    static const char *const names[] = {FINDING_KINDS(X)};
#undef X
    return names[kind];
}

const char *verdict_name(enum verdict verdict)
{
    static const char *const names[] = {
        [VERDICT_CLEAN] = "clean", [VERDICT_LEAK] = "leak", [VERDICT_INCONCLUSIVE] = "inconclusive"};
    return names[verdict];
}
