/* The JSON report, which docs/reports.md specifies. Fields may be added, and never changed or removed. */
#include "reports/render/render.h"

#include "common/cuda_types.h"
#include "reports/model/environment.h"

#include <jansson.h>
#include <math.h>

enum { SCHEMA = 1 };

/* Paths and names may hold any bytes. */
static json_t *text(const char *bytes)
{
    g_autofree char *valid = bytes ? g_utf8_make_valid(bytes, -1) : NULL;
    return valid ? json_string(valid) : NULL;
}

static json_t *whole(double number)
{
    return json_integer(llround(fmin(fmax(number, 0), 0x1p62)));
}

/* Leaves out what is unknown. */
static void put(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new(object, key, value);
}

static json_t *array_of(GPtrArray *items, json_t *(*convert)(const void *))
{
    json_t *array = json_array();
    FOR_EACH (void, item, items)
        json_array_append_new(array, convert(item));
    return array;
}

static json_t *string_json(const void *item)
{
    return text(item);
}

static json_t *pid_json(const void *item)
{
    return json_integer(((const struct process *)item)->image->header->pid);
}

static json_t *location_json(const void *item)
{
    const struct location *location = item;
    const struct frame *frame = location->frame;
    json_t *object = json_pack("{ss}", "language", frame->python ? "python" : "native");
    put(object, "function", text(location->function));
    put(object, "file", text(location->file));
    put(object, "line", location->file ? json_integer(location->line) : NULL);
    put(object, "module", frame->module ? text(frame->module->name) : NULL);
    put(object, "offset", frame->python ? NULL : json_integer((json_int_t)(frame->address & INT64_MAX)));
    put(object, "inlined", location->inlined ? json_true() : NULL);
    return object;
}

static json_t *settings_json(const struct image *image, bool variables)
{
    json_t *object = json_object();
    g_autoptr(GPtrArray) settings = settings_of(image);
    FOR_EACH (const struct setting, setting, settings) {
        g_autofree char *name = g_utf8_make_valid(setting->name, -1);
        if (setting->is_variable == variables)
            put(object, name, text(setting->value));
    }
    return object;
}

static json_t *library_json(const void *item)
{
    const struct library *library = item;
    g_autofree char *version = library_version(library), *build_id = library_build_id(library);
    json_t *object = json_pack("{soso}", "name", text(library->name), "path", text(library->path));
    put(object, "version", text(version));
    put(object, "build_id", text(build_id));
    put(object, "compiler", text(library->compiler));
    return object;
}

static json_t *environment_json(const struct image *image)
{
    if (!image)
        return json_object();
    json_t *object = settings_json(image, false);
    g_autoptr(GPtrArray) libraries = libraries_of(image);
    put(object, "variables", settings_json(image, true));
    put(object, "libraries", array_of(libraries, library_json));
    return object;
}

static void put_origin(json_t *object, const struct pool *pool)
{
    put(object, "pool", pool && !(pool->record->flags & MLEAK_POOL_DRIVER) ? text(pool->name) : NULL);
    put(object, "device", pool && pool->record->device >= 0 ? json_integer(pool->record->device) : NULL);
}

static void put_trace(json_t *object, const struct trace *trace)
{
    put(object, "culprit", trace->culprit ? location_json(trace->culprit) : NULL);
    put(object, "source", text(trace->source));
    put(object, "stack", array_of(trace->stack, location_json));
}

static json_t *process_json(const void *item)
{
    const struct process *process = item;
    const struct mleak_header *header = process->image->header;
    json_t *command = json_array();
    for (char **argument = process->image->command; *argument; argument++)
        json_array_append_new(command, text(*argument));
    json_t *object = json_pack("{sisossss}", "pid", header->pid, "command", command, "end",
                               end_name(process->end), "role", role_name(process->image->role));
    put(object, "parent", process->parent ? pid_json(process->parent) : NULL);
    put(object, "host", text(header->host));
    put(object, "rank", header->rank >= 0 ? json_integer(header->rank) : NULL);
    put(object, "status", header->end == MLEAK_END_EXITED ? json_integer(header->status) : NULL);
    put(object, "signal", process->signal ? json_integer(process->signal) : NULL);
    put(object, "out_of_memory", json_boolean(process->out_of_memory));
    put(object, "seconds", json_real((double)process->duration_ns / 1e9));
    put(object, "steps", whole((double)header->now.steps));
    put(object, "peak_resident", whole((double)process->peak_resident));
    json_t *memory = json_object();
#define X(field) put(memory, #field, whole(header->now.memory.field));
    MLEAK_MEMORY_FIELDS(X)
#undef X
    put(object, "memory", memory);
    put(object, "memory_limit", header->memory_limit ? whole((double)header->memory_limit) : NULL);
    put(object, "variables", settings_json(process->image, true));
    return object;
}

static json_t *growth_json(const struct finding *finding)
{
    json_t *curve = json_array(), *object = json_pack("{ss}", "unit", finding->by_count ? "count" : "bytes");
    for (size_t i = 0; i < CURVE_POINTS; i++)
        json_array_append_new(curve, whole(finding->curve[i]));
    put(object, "per_second", json_real(finding->per_second));
    put(object, "per_step", finding->per_step ? json_real(finding->per_step) : NULL);
    put(object, "curve", curve);
    return object;
}

static json_t *place_json(const void *item)
{
    const struct mleak_header *header = ((const struct process *)item)->image->header;
    json_t *object = json_pack("{siso}", "pid", header->pid, "host", text(header->host));
    put(object, "rank", header->rank >= 0 ? json_integer(header->rank) : NULL);
    return object;
}

static json_t *finding_json(const void *item)
{
    const struct finding *finding = item;
    json_t *object = json_pack("{ssss}", "kind", finding_kind_name(finding->kind), "resource",
                               resources[finding->resource].name);
    put(object, "pids", array_of(finding->processes, pid_json));
    put(object, "bytes", whole(finding->bytes));
    put(object, "count", whole(finding->count));
    put(object, "estimated", json_boolean(finding->estimated));
    put(object, "growth", finding->growing ? growth_json(finding) : NULL);
    put(object, "lost_bytes", whole(finding->lost_bytes));
    put(object, "places", array_of(finding->processes, place_json));
    put_origin(object, finding->pool);
    put(object, "related", finding->related->len ? array_of(finding->related, location_json) : NULL);
    put(object, "pool", finding->private_pool ? text(finding->private_pool->name) : NULL);
    put(object, "pattern", text(finding->pattern));
    put(object, "examples", finding->pattern ? array_of(finding->examples, string_json) : NULL);
    put(object, "limit", finding->limit ? whole(finding->limit) : NULL);
    put(object, "in_use", finding->limit ? whole(finding->in_use) : NULL);
    put(object, "advice", text(finding->advice));
    put_trace(object, &finding->trace);
    return object;
}

static json_t *holding_json(const void *item)
{
    const struct holding *holding = item;
    json_t *object =
        json_pack("{ssso}", "resource", resources[holding->resource].name, "pid", pid_json(holding->process));
    put(object, "bytes", whole(holding->bytes));
    put(object, "count", whole(holding->count));
    put(object, "reserved", holding->reserved ? whole(holding->reserved) : NULL);
    put_origin(object, holding->pool);
    put(object, "stack", array_of(holding->stack, location_json));
    return object;
}

static json_t *pools_json(const struct report *report, bool of_driver)
{
    json_t *array = json_array();
    FOR_EACH (const struct pool, pool, report->pools) {
        const struct mleak_pool *record = pool->record;
        if (of_driver != (bool)(record->flags & MLEAK_POOL_DRIVER))
            continue;
        json_t *object = json_pack("{ssso}", "resource", resources[record->resource].name, "pid",
                                   pid_json(pool->image->process));
        put(object, "name", of_driver ? NULL : text(pool->name));
        put(object, "device", record->device >= 0 ? json_integer(record->device) : NULL);
        put(object, "allocations", json_integer(record->allocations));
        put(object, "live", json_integer(record->live));
        put(object, "peak_live", json_integer(record->peak_live));
        put(object, "reserved", of_driver ? NULL : whole(pool_reserved(pool)));
        put(object, "peak_reserved", of_driver ? NULL : whole(pool_peak_reserved(pool)));
        put(object, "capacity", record->capacity ? json_integer(record->capacity) : NULL);
        json_array_append_new(array, object);
    }
    return array;
}

static json_t *shortage_json(const void *item)
{
    const struct shortage *shortage = item;
    const struct mleak_shortage *record = shortage->refusal->record;
    json_t *object =
        json_pack("{ssso}", "resource", resources[shortage->refusal->pool->record->resource].name, "pid",
                  pid_json(shortage->process));
    put_origin(object, shortage->refusal->pool);
    put(object, "requested", json_integer(record->requested));
    put(object, "live", json_integer(record->live));
    put(object, "cached", json_integer(record->cached));
    put(object, "times", json_integer(record->times));
    put(object, "recovered", json_boolean(record->recovered));
    put(object, "holders", array_of(shortage->holders, holding_json));
    put_trace(object, &shortage->trace);
    return object;
}

static json_t *failure_json(const void *item)
{
    const struct failure *failure = item;
    const struct mleak_failure *record = failure->call->record;
    json_t *object =
        json_pack("{soso}", "call", text(failure->call->name), "pid", pid_json(failure->process));
    put(object, "result", json_integer(record->result));
    put(object, "error", text(driver_result_name(record->result)));
    put(object, "times", whole((double)record->times));
    put_trace(object, &failure->trace);
    return object;
}

static int append(const char *buffer, size_t size, void *out)
{
    g_string_append_len(out, buffer, (gssize)size);
    return 0;
}

void render_json(const struct report *report, G_GNUC_UNUSED const struct render_settings *settings,
                 GString *out)
{
    json_t *object = json_pack("{siss}", "schema", SCHEMA, "verdict", verdict_name(report->verdict));
    put(object, "processes", array_of(report->run->processes, process_json));
    put(object, "findings", array_of(report->findings, finding_json));
    put(object, "holders", array_of(report->holders, holding_json));
    put(object, "unreleased", report->unreleased ? array_of(report->unreleased, holding_json) : json_array());
    put(object, "pools", pools_json(report, false));
    put(object, "devices", pools_json(report, true));
    put(object, "failed_allocations", array_of(report->shortages, shortage_json));
    put(object, "failed_calls", array_of(report->failures, failure_json));
    put(object, "environment", environment_json(typical_image(report->run)));
    put(object, "losses", array_of(report->losses, string_json));
    put(object, "notes", array_of(report->notes, string_json));
    put(object, "floors",
        json_pack("{sososo}", "bytes", whole(report->floor_bytes), "count", whole(report->floor_count),
                  "sampled_bytes", whole(fmax(report->sampled_floor, report->floor_bytes))));
    json_dump_callback(object, append, out, JSON_INDENT(1) | JSON_REAL_PRECISION(9));
    g_string_append_c(out, '\n');
    json_decref(object);
}
