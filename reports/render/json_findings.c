/* The parts of the JSON report that have a stack. */
#include "common/cuda_types.h"
#include "reports/model/process_names.h"
#include "reports/render/advice.h"
#include "reports/render/json.h"

static void put_origin(json_t *object, const struct pool *pool)
{
    put_field(object, "pool", pool && !pool->is_driver ? text_json(pool->name) : NULL);
    put_field(object, "device", pool && pool->device >= 0 ? json_integer(pool->device) : NULL);
}

static void put_trace(json_t *object, const struct trace *trace)
{
    put_field(object, "culprit", trace->culprit ? location_json(trace->culprit) : NULL);
    put_field(object, "source", text_json(trace->source));
    put_field(object, "stack", array_json(trace->stack, location_json));
}

static json_t *growth_json(const struct finding *finding)
{
    json_t *curve = json_array(), *object = json_pack("{ss}", "unit", finding->by_count ? "count" : "bytes");
    for (size_t i = 0; i < CURVE_POINTS; i++)
        json_array_append_new(curve, whole_json(finding->curve[i]));
    put_field(object, "per_second", json_real(finding->per_second));
    put_field(object, "per_step", finding->per_step ? json_real(finding->per_step) : NULL);
    put_field(object, "step", finding->per_step ? step_json(&finding->step) : NULL);
    put_field(object, "curve", curve);
    return object;
}

static json_t *place_json(const void *item)
{
    const struct image *image = ((const struct process *)item)->image;
    json_t *object = json_pack("{siso}", "pid", image->pid, "host", text_json(image->host));
    put_field(object, "rank", image->rank >= 0 ? json_integer(image->rank) : NULL);
    g_autofree char *actor = actor_of(image);
    put_field(object, "actor", actor ? text_json(actor) : NULL);
    put_field(object, "job", job_id_of(image) ? text_json(job_id_of(image)) : NULL);
    return object;
}

json_t *suppression_json(const void *item)
{
    const struct suppression *suppression = item;
    return json_pack("{sosiso}", "file", text_json(suppression->file), "line", (int)suppression->line,
                     "entry", text_json(suppression->text));
}

static json_t *related_ids_json(const struct finding *finding)
{
    json_t *ids = array_json(finding->ids, text_json);
    json_array_remove(ids, 0);
    return ids;
}

static json_t *other_resource_json(const void *item)
{
    const struct finding *finding = item;
    json_t *object = json_pack("{ss}", "resource", resources[finding->resource].name);
    put_field(object, "title", taken_json(SENTENCE(put_title, finding)));
    put_field(object, "pids", array_json(finding->processes, pid_json));
    put_field(object, "bytes", whole_json(finding->bytes));
    put_field(object, "count", whole_json(finding->count));
    put_field(object, "growth", finding->growing ? growth_json(finding) : NULL);
    put_field(object, "stack", array_json(finding->trace.stack, location_json));
    return object;
}

json_t *finding_json(const void *item)
{
    const struct finding *finding = item;
    g_autoptr(GPtrArray) related = related_lines(finding);
    json_t *object = json_pack("{ssss}", "kind", finding_kind_name(finding->kind), "resource",
                               resources[finding->resource].name);
    put_field(object, "id", json_string(finding->ids->pdata[0]));
    put_field(object, "title", taken_json(SENTENCE(put_title, finding)));
    put_field(object, "reason", finding->reason ? json_string(reason_name(finding->reason)) : NULL);
    put_field(object, "full_bytes",
              finding->reason == REASON_BOUNDED ? whole_json(finding->full_bytes) : NULL);
    put_field(object, "excuse", finding->excuse ? json_string(excuse_name(finding->excuse)) : NULL);
    put_field(object, "suppression", finding->suppression ? suppression_json(finding->suppression) : NULL);
    put_field(object, "pids", array_json(finding->processes, pid_json));
    put_field(object, "bytes", whole_json(finding->bytes));
    put_field(object, "count", whole_json(finding->count));
    put_field(object, "estimated", json_boolean(finding->estimated));
    put_field(object, "growth", finding->growing ? growth_json(finding) : NULL);
    put_field(object, "lost_bytes", whole_json(finding->lost_bytes));
    put_field(object, "places", array_json(finding->processes, place_json));
    put_origin(object, finding->pool);
    put_field(object, "related", related->len ? array_json(related, location_json) : NULL);
    put_field(object, "related_ids", finding->ids->len > 1 ? related_ids_json(finding) : NULL);
    put_field(object, "pool", finding->private_pool ? text_json(finding->private_pool->name) : NULL);
    put_field(object, "pattern", text_json(finding->pattern));
    put_field(object, "examples", finding->pattern ? array_json(finding->examples, text_json) : NULL);
    put_field(object, "limit", finding->limit ? whole_json(finding->limit) : NULL);
    put_field(object, "in_use", finding->limit ? whole_json(finding->in_use) : NULL);
    put_field(object, "advice", text_json(advice_for(finding->cause)));
    put_field(object, "cause", text_json(cause_name(finding->cause)));
    put_field(object, "also", finding->also->len ? array_json(finding->also, other_resource_json) : NULL);
    put_keeper_fields(object, finding);
    put_field(object, "requested_at",
              finding->request.culprit ? location_json(finding->request.culprit) : NULL);
    struct trace shown = *main_trace(finding);
    shown.stack = finding->trace.stack;
    put_trace(object, &shown);
    return object;
}

json_t *amounts_json(const struct holding *holding)
{
    json_t *object =
        json_pack("{ssso}", "resource", resources[holding->resource].name, "pid", pid_json(holding->process));
    put_field(object, "bytes", whole_json(holding->bytes));
    put_field(object, "count", whole_json(holding->count));
    put_field(object, "reserved", holding->reserved ? whole_json(holding->reserved) : NULL);
    put_origin(object, holding->pool);
    return object;
}

json_t *holding_json(const void *item)
{
    const struct holding *holding = item;
    json_t *object = amounts_json(holding);
    put_field(object, "stack", array_json(holding->stack, location_json));
    return object;
}

json_t *failed_allocation_json(const void *item)
{
    const struct failed_allocation *failed = item;
    const struct refusal *refusal = failed->refusal;
    json_t *object = json_pack("{ssso}", "resource", resources[refusal->pool->resource].name, "pid",
                               pid_json(failed->process));
    put_origin(object, refusal->pool);
    put_field(object, "requested", json_integer(refusal->requested));
    put_field(object, "live", json_integer(refusal->live));
    put_field(object, "cached", json_integer(refusal->cached));
    put_field(object, "times", json_integer(refusal->times));
    put_field(object, "recovered", json_boolean(refusal->recovered));
    put_field(object, "holders", array_json(failed->holders, holding_json));
    put_occupant_fields(object, failed);
    put_trace(object, &failed->trace);
    return object;
}

json_t *failure_json(const void *item)
{
    const struct failure *failure = item;
    const struct failed_call *call = failure->call;
    json_t *object = json_pack("{soso}", "call", text_json(call->name), "pid", pid_json(failure->process));
    put_field(object, "result", json_integer(call->result));
    put_field(object, "error", text_json(driver_result_name(call->result)));
    put_field(object, "times", whole_json((double)call->times));
    put_trace(object, &failure->trace);
    return object;
}
