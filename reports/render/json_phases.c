/* Phases and steps in the JSON report. */
#include "reports/render/json.h"

json_t *step_json(const struct step *step)
{
    if (!step->kind)
        return NULL;
    json_t *object = json_pack("{ss}", "kind", step_kind_name(step->kind));
    put_field(object, "loop", step->loop ? location_json(step->loop) : NULL);
    return object;
}

json_t *phase_json(const void *item)
{
    const struct phase *phase = item;
    json_t *object =
        json_pack("{ssso}", "kind", phase_kind_name(phase->kind), "pid", pid_json(phase->process));
    put_field(object, "from", json_real(phase->from));
    put_field(object, "until", json_real(phase->until));
    put_field(object, "loop", phase->loop ? location_json(phase->loop) : NULL);
    put_field(object, "step", step_json(&phase->step));
    put_field(object, "steps", phase->steps ? whole_json(phase->steps) : NULL);
    return object;
}
