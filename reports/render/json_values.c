#include "reports/render/json.h"

#include "reports/model/native_names.h"

#include <math.h>

json_t *text_json(const void *bytes)
{
    g_autofree char *valid = bytes ? g_utf8_make_valid(bytes, -1) : NULL;
    return valid ? json_string_nocheck(valid) : NULL;
}

json_t *taken_json(char *bytes)
{
    json_t *text = text_json(bytes);
    g_free(bytes);
    return text;
}

json_t *whole_json(double number)
{
    return json_integer(llround(fmin(fmax(number, 0), 0x1p62)));
}

void put_field(json_t *object, const char *key, json_t *value)
{
    if (value)
        json_object_set_new(object, key, value);
}

json_t *array_json(GPtrArray *items, json_t *(*convert)(const void *))
{
    json_t *array = json_array();
    FOR_EACH (void, item, items)
        json_array_append_new(array, convert(item));
    return array;
}

json_t *pid_json(const void *item)
{
    return json_integer(((const struct process *)item)->image->pid);
}

json_t *location_json(const void *item)
{
    const struct location *location = item;
    const struct frame *frame = location->frame;
    json_t *object = json_pack("{ss}", "language", frame->python ? "python" : "native");
    put_field(object, "function", taken_json(readable_function(location)));
    put_field(object, "file", text_json(location->file));
    put_field(object, "line", location->file ? json_integer(location->line) : NULL);
    put_field(object, "cell", frame->cell ? json_integer(frame->cell) : NULL);
    put_field(object, "module", frame->module ? text_json(frame->module->name) : NULL);
    put_field(object, "offset",
              frame->python ? NULL : json_integer((json_int_t)(frame->address & INT64_MAX)));
    put_field(object, "inlined", location->inlined ? json_true() : NULL);
    return object;
}

static int append(const char *buffer, size_t size, void *out)
{
    g_string_append_len(out, buffer, (gssize)size);
    return 0;
}

void put_json(GString *out, json_t *value, bool indented)
{
    json_dump_callback(value, append, out,
                       JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9) |
                           (indented ? JSON_INDENT(1) : JSON_COMPACT));
    json_decref(value);
}
