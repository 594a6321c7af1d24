/* Where a field has the name of one in the report of a run, it has the same meaning. */
#include "reports/render/advice.h"
#include "reports/render/inspection.h"
#include "reports/render/json.h"
#include "reports/render/json_keepers.h"

static json_t *line_json(const void *item)
{
    const struct python_line *line = item;
    json_t *object = location_json(&line->location);
    put_field(object, "source", text_json(line->source));
    return object;
}

static json_t *thread_json(const struct inspected_thread *thread)
{
    json_t *object = json_pack("{siso}", "tid", thread->tid, "name", text_json(thread->name)),
           *stack = json_array();
    for (size_t i = 0; i < thread->depth; i++)
        json_array_append_new(stack, location_json(&thread->stack[i].location));
    put_field(object, "at", thread->line ? line_json(thread->line) : NULL);
    put_field(object, "stack", stack);
    return object;
}

static json_t *identity_json(const void *item)
{
    const struct inspected_process *process = item;
    json_t *command = json_array();
    for (char **argument = process->command; *argument; argument++)
        json_array_append_new(command, text_json(*argument));
    return json_pack("{siso}", "pid", process->pid, "command", command);
}

static json_t *blind_spots_json(const struct inspected_process *process)
{
#define X(id, name) name,
    static const char *const names[] = {BLIND_SPOTS(X)};
#undef X
    json_t *spots = json_array();
    for (int spot = 0; spot < BLIND_SPOT_COUNT; spot++)
        if (process->blind_spots >> spot & 1)
            json_array_append_new(spots, json_pack("{ssso}", "reason", names[spot], "explanation",
                                                   taken_json(SENTENCE(put_blind_spot, process, spot))));
    return spots;
}

static json_t *process_json(const void *item)
{
    const struct inspected_process *process = item;
    json_t *object = identity_json(process), *threads = json_array();
    unsigned python = process->python_version;
    put_field(object, "python",
              python ? taken_json(g_strdup_printf("%u.%u", python / 100, python % 100)) : NULL);
    put_field(object, "resident_bytes", whole_json(process->resident));
    put_field(object, "resident_per_second", json_real(process->resident_per_second));
    put_field(object, "seconds", json_real(process->seconds));
    put_field(object, "snapshots", json_integer(process->snapshots));
    put_field(object, "pauses",
              json_pack("{sisfsf}", "count", (int)process->pauses, "longest_seconds", process->longest_pause,
                        "total_seconds", process->all_pauses));
    put_field(object, "not_seen", blind_spots_json(process));
    for (size_t i = 0; i < process->thread_count; i++)
        json_array_append_new(threads, thread_json(&process->threads[i]));
    put_field(object, "threads", threads);
    return object;
}

static json_t *live_finding_json(const void *item)
{
    const struct live_finding *live = item;
    const struct finding *finding = live->finding;
    bool is_bounded = finding->reason == REASON_BOUNDED, is_kept = finding->keepers->len;
    json_t *object = json_pack("{ssss}", "kind", finding_kind_name(finding->kind), "resource",
                               resources[finding->resource].name),
           *growth = json_pack("{sssf}", "unit", finding->by_count ? "count" : "bytes", "per_second",
                               finding->per_second),
           *pids = json_array();
    for (guint i = 0; i < live->pids->len; i++)
        json_array_append_new(pids, json_integer(g_array_index(live->pids, int, i)));
    put_field(growth, "items_per_second",
              live->items_per_second > 0 ? json_real(live->items_per_second) : NULL);
    put_field(object, "title", taken_json(SENTENCE(put_live_title, live)));
    put_field(object, "reason", is_bounded ? json_string(reason_name(finding->reason)) : NULL);
    put_field(object, "full_bytes", is_bounded ? whole_json(finding->full_bytes) : NULL);
    put_field(object, "pids", pids);
    put_field(object, "bytes", is_kept ? whole_json(finding->bytes) : NULL);
    put_field(object, "count", is_kept ? whole_json(finding->count) : NULL);
    put_field(object, "estimated", json_boolean(finding->estimated));
    put_field(object, "growth", growth);
    put_field(object, "examples", finding->examples->len ? array_json(finding->examples, text_json) : NULL);
    put_field(object, "advice", text_json(advice_for(finding->cause)));
    put_field(object, "cause", text_json(cause_name(finding->cause)));
    put_field(object, "keepers", array_json(finding->keepers, keeper_json));
    put_field(object, "no_keeper",
              is_kept
                  ? NULL
                  : no_keeper_json(&finding->no_keeper, SENTENCE(put_live_no_keeper, &finding->no_keeper)));
    put_field(object, "likely_lines", array_json(live->likely_lines, line_json));
    return object;
}

void render_inspection_json(const struct inspection *inspection, GString *out)
{
    json_t *object = json_pack("{sisssf}", "schema", INSPECTION_SCHEMA, "verdict",
                               verdict_name(inspection->verdict), "interval", inspection->interval);
    put_field(object, "floors",
              json_pack("{soso}", "bytes", whole_json(inspection->floor_bytes), "count",
                        whole_json(inspection->floor_count)));
    put_field(object, "findings", array_json(inspection->findings, live_finding_json));
    put_field(object, "accumulations", array_json(inspection->accumulations, live_finding_json));
    put_field(object, "processes", array_json(inspection->processes, process_json));
    put_field(object, "not_inspected", array_json(inspection->passed_over, identity_json));
    put_json(out, object, true);
    g_string_append_c(out, '\n');
}
