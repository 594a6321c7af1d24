/* A finding's keepers and allocating lines, and a refusal's keepers, in the JSON report. */
#include "reports/render/json_keepers.h"

#include "reports/render/json.h"
#include "reports/render/keepers.h"

static json_t *count_json(int64_t count)
{
    return count >= 0 ? json_integer(count) : NULL;
}

static json_t *path_step_json(const struct path_step *step)
{
    json_t *object = json_pack("{ss}", "via", via_name(step->via));
    put_field(object, "name",
              step->name && step->is_number ? json_integer(g_ascii_strtoll(step->name, NULL, 10))
                                            : text_json(step->name));
    put_field(object, "scope", text_json(step->scope));
    put_field(object, "type", text_json(step->type));
    put_field(object, "repeats", step->repeats ? json_integer(step->repeats) : NULL);
    return object;
}

json_t *keeper_json(const void *item)
{
    const struct keeper *keeper = item;
    const struct seen_keeper *seen = keeper->seen;
    json_t *object = json_object(), *path = json_array();
    for (size_t i = 0; i < seen->length; i++)
        json_array_append_new(path, path_step_json(&seen->path[i]));
    put_field(object, "name",
              keeper->name ? text_json(keeper->name) : taken_json(SENTENCE(put_nameless, keeper)));
    put_field(object, "scope", text_json(name_root(seen)->scope));
    put_field(object, "type", text_json(seen->type));
    put_field(object, "items", count_json(seen->items));
    put_field(object, "bound", count_json(seen->bound));
    put_field(object, "share", json_real(keeper->share));
    put_field(object, "seconds", json_real(keeper->seconds));
    put_field(object, "path", path);
    put_field(object, "named", json_integer((json_int_t)seen->named));
    put_field(object, "at", keeper->line.culprit ? location_json(keeper->line.culprit) : NULL);
    put_field(object, "source", text_json(keeper->line.source));
    return object;
}

json_t *no_keeper_json(const struct no_keeper *no_keeper, char *explanation)
{
    json_t *object = json_pack("{ssso}", "reason", no_keeper_name(no_keeper->reason), "explanation",
                               taken_json(explanation));
    json_t *types = no_keeper->types && *no_keeper->types ? json_array() : NULL;
    for (const char *const *type = no_keeper->types; types && *type; type++)
        json_array_append_new(types, text_json(*type));
    put_field(object, "types", types);
    return object;
}

static json_t *allocated_at_json(const struct finding *finding)
{
    g_autoptr(GArray) lines = allocating_lines(finding);
    json_t *array = lines->len ? json_array() : NULL;
    for (guint i = 0; i < lines->len; i++) {
        const struct allocating_line *line = &g_array_index(lines, struct allocating_line, i);
        json_t *object = json_pack("{sosf}", "at", location_json(line->at), "share", line->share);
        put_field(object, "source", text_json(line->source));
        json_array_append_new(array, object);
    }
    return array;
}

void put_keeper_fields(json_t *object, const struct finding *finding)
{
    put_field(object, "keepers", finding->keepers->len ? array_json(finding->keepers, keeper_json) : NULL);
    put_field(object, "no_keeper",
              finding->no_keeper.reason
                  ? no_keeper_json(&finding->no_keeper, SENTENCE(put_no_keeper, &finding->no_keeper))
                  : NULL);
    put_field(object, "allocated_at", is_of_blocks(finding) ? allocated_at_json(finding) : NULL);
}

static json_t *uses_json(const double uses[MLEAK_USE_COUNT])
{
    json_t *object = json_object();
    for (int use = 0; use < MLEAK_USE_COUNT; use++)
        put_field(object, mleak_use_name(use), whole_json(uses[use]));
    return object;
}

static json_t *occupant_json(const void *item)
{
    const struct occupant *occupant = item;
    json_t *object = keeper_json(occupant->keeper);
    put_field(object, "bytes", whole_json(occupant->bytes));
    put_field(object, "uses", uses_json(occupant->uses));
    return object;
}

void put_occupant_fields(json_t *object, const struct failed_allocation *failed)
{
    if (failed->refusal->pool->resource != MLEAK_GPU)
        return;
    put_field(object, "uses", uses_json(failed->uses));
    put_field(object, "keepers", array_json(failed->occupants, occupant_json));
}
