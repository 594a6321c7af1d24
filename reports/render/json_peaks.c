/* Peaks in the JSON report. */
#include "reports/render/json.h"

json_t *peak_line_json(const void *item)
{
    const struct peak_line *line = item;
    json_t *object = json_pack("{soso}", "bytes", whole_json(line->bytes), "usual", whole_json(line->usual));
    put_field(object, "at", line->trace.culprit ? location_json(line->trace.culprit) : NULL);
    put_field(object, "source", text_json(line->trace.source));
    put_field(object, "mapped_by", line->mapped_by ? text_json(line->mapped_by->name) : NULL);
    return object;
}

static json_t *line_and_stack_json(const void *item)
{
    json_t *object = peak_line_json(item);
    put_field(object, "stack", array_json(((const struct peak_line *)item)->trace.stack, location_json));
    return object;
}

json_t *peak_json(const void *item)
{
    const struct peak *peak = item;
    json_t *object =
        json_pack("{sssi}", "resource", resources[resource_of(peak)].name, "pid", peak->image->pid);
    put_field(object, "rank", peak->image->rank >= 0 ? json_integer(peak->image->rank) : NULL);
    put_field(object, "bytes", whole_json(peak->bytes));
    put_field(object, "at_least", peak->is_lower_bound ? json_true() : NULL);
    put_field(object, "usual", whole_json(peak->usual));
    put_field(object, "reason", peak->reason ? json_string(peak_reason_name(peak->reason)) : NULL);
    put_field(object, "seconds", peak->timing ? json_real(peak->seconds) : NULL);
    put_field(object, "phase", peak->has_phase ? json_string(phase_kind_name(peak->phase)) : NULL);
    put_field(object, "loop", peak->loop ? location_json(peak->loop) : NULL);
    put_field(object, "steps", peak->step_kind ? whole_json(peak->steps) : NULL);
    put_field(object, "lines", array_json(peak->lines, line_and_stack_json));
    put_field(object, "holders", array_json(peak->holders, peak_line_json));
    put_field(object, "unexplained", peak->unexplained ? whole_json(peak->unexplained) : NULL);
    put_field(object, "near", peak->near ? location_json(peak->near) : NULL);
    return object;
}
