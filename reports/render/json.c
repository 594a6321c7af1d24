/* The JSON report, which docs/report.schema.json specifies. Fields may be added, and never changed or
 * removed. */
#include "reports/render/json.h"

#include "reports/model/environment.h"

#include <math.h>

static json_t *settings_json(const struct image *image, bool variables)
{
    json_t *object = json_object();
    g_autoptr(GPtrArray) settings = settings_of(image);
    FOR_EACH (const struct setting, setting, settings) {
        g_autofree char *name = g_utf8_make_valid(setting->name, -1);
        if (setting->is_variable == variables)
            put_field(object, name, text_json(setting->value));
    }
    return object;
}

json_t *library_json(const void *item)
{
    const struct library *library = item;
    g_autofree char *version = library_version(library), *build_id = library_build_id(library);
    json_t *object = json_pack("{soso}", "name", text_json(library->name), "path", text_json(library->path));
    put_field(object, "version", text_json(version));
    put_field(object, "build_id", text_json(build_id));
    put_field(object, "compiler", text_json(library->compiler));
    return object;
}

json_t *remark_json(const void *item)
{
    return taken_json(remark_text(item));
}

static json_t *environment_json(const struct image *image)
{
    if (!image)
        return json_object();
    json_t *object = settings_json(image, false);
    g_autoptr(GPtrArray) libraries = libraries_of(image);
    put_field(object, "variables", settings_json(image, true));
    put_field(object, "libraries", array_json(libraries, library_json));
    return object;
}

static json_t *process_json(const void *item)
{
    const struct process *process = item;
    const struct image *image = process->image;
    json_t *command = json_array();
    for (char **argument = process->image->command; *argument; argument++)
        json_array_append_new(command, text_json(*argument));
    json_t *object = json_pack("{sisossss}", "pid", image->pid, "command", command, "end",
                               end_name(process->end), "role", role_name(process->image->role));
    put_field(object, "parent", process->parent ? pid_json(process->parent) : NULL);
    put_field(object, "host", text_json(image->host));
    put_field(object, "rank", image->rank >= 0 ? json_integer(image->rank) : NULL);
    put_field(object, "status", process->status >= 0 ? json_integer(process->status) : NULL);
    put_field(object, "signal", process->signal ? json_integer(process->signal) : NULL);
    put_field(object, "out_of_memory", json_boolean(process->out_of_memory));
    put_field(object, "seconds", json_real((double)process->duration_ns / 1e9));
    put_field(object, "steps", whole_json((double)image->now.steps));
    put_field(object, "peak_resident", whole_json((double)process->peak_resident));
    json_t *memory = json_object();
#define X(field) put_field(memory, #field, whole_json(image->now.memory.field));
    MLEAK_MEMORY_FIELDS(X)
#undef X
    put_field(object, "memory", memory);
    put_field(object, "memory_limit", image->memory_limit ? whole_json((double)image->memory_limit) : NULL);
    put_field(object, "variables", settings_json(process->image, true));
    return object;
}

static json_t *untraced_json(const void *item)
{
    const struct untraced *untraced = item;
    const struct start *start = &untraced->start;
    json_t *object =
        json_pack("{sosssbsb}", "program", text_json(start->program), "reason",
                  obstacle_name(start->obstacle), "python", start->is_python, "running", untraced->running);
    put_field(object, "pid", start->pid > 0 ? json_integer(start->pid) : NULL);
    if (untraced->measured) {
        put_field(object, "seconds", json_real(untraced->seconds));
        put_field(object, "cpu_seconds", json_real(untraced->cpu_seconds));
        put_field(object, "peak_resident", whole_json(untraced->memory));
    }
    return object;
}

static json_t *pools_json(const struct report *report, bool of_driver)
{
    json_t *array = json_array();
    FOR_EACH (const struct pool, pool, report->pools) {
        if (of_driver != pool->is_driver)
            continue;
        json_t *object = json_pack("{ssso}", "resource", resources[pool->resource].name, "pid",
                                   pid_json(pool->image->process));
        put_field(object, "name", of_driver ? NULL : text_json(pool->name));
        put_field(object, "device", pool->device >= 0 ? json_integer(pool->device) : NULL);
        put_field(object, "allocations", json_integer(pool->allocations));
        put_field(object, "live", json_integer(pool->live));
        put_field(object, "peak_live", json_integer(pool->peak_live));
        put_field(object, "reserved", of_driver ? NULL : whole_json(pool_reserved(pool)));
        put_field(object, "peak_reserved", of_driver ? NULL : whole_json(pool_peak_reserved(pool)));
        put_field(object, "capacity", pool->capacity ? json_integer(pool->capacity) : NULL);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *budgets_json(const struct report *report)
{
    json_t *array = json_array();
    for (int kind = 0; kind < BUDGET_COUNT; kind++) {
        const struct budget *budget = &report->budgets[kind];
        if (budget->limit)
            json_array_append_new(array,
                                  json_pack("{sssfsfsb}", "name", budget_name(kind), "limit", budget->limit,
                                            "used", budget->used, "exceeded", is_exceeded(budget)));
    }
    return array;
}

static json_t *refusal_json(const void *item)
{
    const struct refusal *refusal = ((const struct failed_allocation *)item)->refusal;
    json_t *object = failed_allocation_json(item);
    put_field(object, "seconds", refusal->by_host ? json_real((double)refusal->wall_ns / 1e9) : NULL);
    put_field(object, "address_limit",
              refusal->address_limit ? whole_json((double)refusal->address_limit) : NULL);
    return object;
}

json_t *report_json(const struct report *report)
{
    json_t *object = json_pack("{siss}", "schema", REPORT_SCHEMA, "verdict", verdict_name(report->verdict));
    put_field(object, "processes", array_json(report->run->processes, process_json));
    put_field(object, "untraced", array_json(report->run->untraced, untraced_json));
    put_field(object, "findings", array_json(report->findings, finding_json));
    put_field(object, "excused", array_json(report->excused, finding_json));
    put_field(object, "accumulations", array_json(report->accumulations, finding_json));
    put_field(object, "strict", json_boolean(report->strict));
    put_field(object, "phases", array_json(report->phases, phase_json));
    put_field(object, "peaks", array_json(report->peaks, peak_json));
    put_field(object, "budgets", budgets_json(report));
    put_field(object, "unused_suppressions", array_json(report->unused_suppressions, suppression_json));
    put_field(object, "holders", array_json(report->holders, holding_json));
    put_field(object, "pools", pools_json(report, false));
    put_field(object, "devices", pools_json(report, true));
    put_field(object, "failed_allocations", array_json(report->failed_allocations, refusal_json));
    put_field(object, "failed_calls", array_json(report->failures, failure_json));
    put_field(object, "environment", environment_json(typical_image(report->run)));
    put_field(object, "losses", array_json(report->losses, remark_json));
    put_field(object, "notes", array_json(report->notes, remark_json));
    put_field(object, "floors",
              json_pack("{sosososo}", "bytes", whole_json(report->floor_bytes), "count",
                        whole_json(report->floor_count), "sampled_bytes",
                        whole_json(fmax(report->sampled_floor, report->floor_bytes)), "resting_bytes",
                        whole_json(report->resting_floor)));
    return object;
}

/* Writes the object without its closing brace, and the name of one more field. */
static void put_unfinished(GString *out, json_t *object, bool indented, const char *key)
{
    put_json(out, object, indented);
    g_string_truncate(out, out->len - strlen(indented ? "\n}" : "}"));
    g_string_append_printf(out, indented ? ",\n \"%s\": " : ",\"%s\":", key);
}

/* A million frames may come from a few thousand locations, so each of those is made into text once. */
static void put_unreleased(GString *out, GPtrArray *unreleased)
{
    g_autoptr(GHashTable) texts = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    FOR_EACH (const struct holding, holding, unreleased) {
        g_string_append(out, holding == unreleased->pdata[0] ? "\n  " : ",\n  ");
        put_unfinished(out, amounts_json(holding), false, "stack");
        g_string_append_c(out, '[');
        for (guint i = 0; i < holding->stack->len; i++) {
            void *location = holding->stack->pdata[i];
            char *text = g_hash_table_lookup(texts, location);
            if (!text)
                g_hash_table_insert(texts, location,
                                    text = SENTENCE(put_json, location_json(location), false));
            g_string_append(i ? g_string_append_c(out, ',') : out, text);
        }
        g_string_append(out, "]}");
    }
}

void render_json(const struct report *report, G_GNUC_UNUSED const struct render_settings *settings,
                 GString *out)
{
    put_unfinished(out, report_json(report), true, "unreleased");
    g_string_append_c(out, '[');
    if (report->unreleased)
        put_unreleased(out, report->unreleased);
    g_string_append(out, "]\n}\n");
}
