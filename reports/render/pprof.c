/* A gzipped perftools.profiles.Profile. It needs only varints and nesting, which is less than generated
 * protobuf code would take to call. */
#include "reports/model/native_names.h"
#include "reports/render/render.h"
#include "reports/render/sentences.h"

#include <math.h>
#include <zlib.h>

/* The field numbers of pprof's profile.proto. */
enum {
    PROFILE_SAMPLE_TYPE = 1,
    PROFILE_SAMPLE,
    PROFILE_MAPPING,
    PROFILE_LOCATION,
    PROFILE_FUNCTION,
    PROFILE_STRING
};
enum { PROFILE_TIME = 9, PROFILE_DURATION, PROFILE_COMMENT = 13, PROFILE_DEFAULT_TYPE };
enum { TYPE_NAME = 1, TYPE_UNIT };
enum { SAMPLE_LOCATIONS = 1, SAMPLE_VALUES, SAMPLE_LABEL };
enum { LABEL_KEY = 1, LABEL_TEXT };
enum { MAPPING_ID = 1, MAPPING_FILE = 5, MAPPING_HAS_FUNCTIONS = 7, MAPPING_HAS_FILES, MAPPING_HAS_LINES };
enum { LOCATION_ID = 1, LOCATION_MAPPING, LOCATION_LINE = 4 };
enum { LINE_FUNCTION = 1, LINE_NUMBER };
enum { FUNCTION_ID = 1, FUNCTION_NAME, FUNCTION_FILE = 4 };
enum { WIRE_VARINT = 0, WIRE_BYTES = 2 };

static const char *const sample_types[][2] = {{"inuse_objects", "count"}, {"inuse_space", "bytes"},
                                              {"growth_space", "bytes"},  {"peak_space", "bytes"},
                                              {"inuse_handles", "count"}, {"growth_handles", "count"}};

struct profile {
    GString *bytes;
    GHashTable *strings;   /* text -> index */
    GHashTable *locations; /* location -> id, which is also its function's */
};

static void put_varint(GString *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        g_string_append_c(out, (char)(value | 0x80));
    g_string_append_c(out, (char)value);
}

static void put_integer(GString *out, unsigned field, uint64_t value)
{
    put_varint(out, field << 3 | WIRE_VARINT);
    put_varint(out, value);
}

/* Empties `part`, to be used again. */
static void put_part(GString *out, unsigned field, GString *part)
{
    put_varint(out, field << 3 | WIRE_BYTES);
    put_varint(out, part->len);
    g_string_append_len(out, part->str, (gssize)part->len);
    g_string_truncate(part, 0);
}

static uint64_t string_index(struct profile *profile, const char *text)
{
    g_autoptr(GString) plain = g_string_new(NULL);
    put_untrusted(plain, text ? text : "");
    void *index = GUINT_TO_POINTER(g_hash_table_size(profile->strings));
    if (!g_hash_table_lookup_extended(profile->strings, plain->str, NULL, NULL)) {
        g_hash_table_insert(profile->strings, g_strdup(plain->str), index);
        put_part(profile->bytes, PROFILE_STRING, plain);
        return GPOINTER_TO_UINT(index);
    }
    return GPOINTER_TO_UINT(g_hash_table_lookup(profile->strings, plain->str));
}

static uint64_t location_id(struct profile *profile, const struct location *location)
{
    guint id = GPOINTER_TO_UINT(g_hash_table_lookup(profile->locations, location));
    if (id)
        return id;
    id = g_hash_table_size(profile->locations) + 1;
    g_hash_table_insert(profile->locations, (void *)location, GUINT_TO_POINTER(id));
    g_autoptr(GString) part = g_string_new(NULL), line = g_string_new(NULL);
    g_autofree char *name =
        location->function ? readable_function(location) : SENTENCE(put_location, location);
    const struct module *module = location->frame->module;
    put_integer(part, FUNCTION_ID, id);
    put_integer(part, FUNCTION_NAME, string_index(profile, name));
    put_integer(part, FUNCTION_FILE,
                string_index(profile, location->path || !module ? location->path : module->path));
    put_part(profile->bytes, PROFILE_FUNCTION, part);
    put_integer(line, LINE_FUNCTION, id);
    put_integer(line, LINE_NUMBER, location->line);
    put_integer(part, LOCATION_ID, id);
    put_integer(part, LOCATION_MAPPING, 1);
    put_part(part, LOCATION_LINE, line);
    put_part(profile->bytes, PROFILE_LOCATION, part);
    return id;
}

static void add_sample(struct profile *profile, const struct call *call)
{
    bool in_bytes = resources[call->resource].judged_by & MLEAK_BY_BYTES;
    const double *own = call->own;
    const double of_bytes[G_N_ELEMENTS(sample_types)] = {call->blocks, own[MEASURE_HELD], own[MEASURE_GROWTH],
                                                         own[MEASURE_PEAK]};
    const double of_handles[G_N_ELEMENTS(sample_types)] = {
        0, 0, 0, 0, own[MEASURE_HELD], own[MEASURE_GROWTH]};
    g_autoptr(GString) sample = g_string_new(NULL), part = g_string_new(NULL);
    for (const struct call *at = call; at->location; at = at->caller)
        put_varint(part, location_id(profile, at->location));
    put_part(sample, SAMPLE_LOCATIONS, part);
    for (size_t i = 0; i < G_N_ELEMENTS(sample_types); i++)
        put_varint(part, (uint64_t)llround(fmin(in_bytes ? of_bytes[i] : of_handles[i], 0x1p62)));
    put_part(sample, SAMPLE_VALUES, part);
    put_integer(part, LABEL_KEY, string_index(profile, "resource"));
    put_integer(part, LABEL_TEXT, string_index(profile, resources[call->resource].name));
    put_part(sample, SAMPLE_LABEL, part);
    put_part(profile->bytes, PROFILE_SAMPLE, sample);
}

/* The one mapping says that all is named already, so that pprof looks for no binary. */
static void add_description(struct profile *profile, const struct report *report)
{
    g_autoptr(GString) part = g_string_new(NULL);
    const struct process *root = report->run->processes->len ? report->run->processes->pdata[0] : NULL;
    string_index(profile, "");
    for (size_t i = 0; i < G_N_ELEMENTS(sample_types); i++) {
        put_integer(part, TYPE_NAME, string_index(profile, sample_types[i][0]));
        put_integer(part, TYPE_UNIT, string_index(profile, sample_types[i][1]));
        put_part(profile->bytes, PROFILE_SAMPLE_TYPE, part);
    }
    put_integer(part, MAPPING_ID, 1);
    put_integer(part, MAPPING_FILE, string_index(profile, root ? last_part(root->image->executable) : ""));
    for (unsigned field = MAPPING_HAS_FUNCTIONS; field <= MAPPING_HAS_LINES; field++)
        put_integer(part, field, true);
    put_part(profile->bytes, PROFILE_MAPPING, part);
    put_integer(profile->bytes, PROFILE_DEFAULT_TYPE, string_index(profile, "inuse_space"));
    put_integer(profile->bytes, PROFILE_TIME, root ? root->started_ns : 0);
    put_integer(profile->bytes, PROFILE_DURATION, root ? root->duration_ns : 0);
    g_string_assign(part, "mleak: ");
    put_verdict(part, report);
    put_job(part, report);
    put_integer(profile->bytes, PROFILE_COMMENT, string_index(profile, part->str));
}

static void put_gzipped(GString *out, const GString *plain)
{
    enum { GZIP_WINDOW = MAX_WBITS + 16, MEMORY_LEVEL = 8 };
    z_stream stream = {.next_in = (Bytef *)plain->str, .avail_in = (uInt)plain->len};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW, MEMORY_LEVEL, Z_DEFAULT_STRATEGY) !=
        Z_OK)
        g_error("out of memory");
    size_t start = out->len;
    stream.avail_out = (uInt)deflateBound(&stream, plain->len);
    stream.next_out = (Bytef *)g_string_set_size(out, start + stream.avail_out)->str + start;
    deflate(&stream, Z_FINISH);
    g_string_truncate(out, start + stream.total_out);
    deflateEnd(&stream);
}

void render_pprof(const struct report *report, const struct render_settings *settings, GString *out)
{
    g_autoptr(GString) bytes = g_string_new(NULL);
    g_autoptr(GHashTable) strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GHashTable) locations = g_hash_table_new(NULL, NULL);
    struct profile profile = {bytes, strings, locations};
    add_description(&profile, report);
    FOR_EACH (const struct call, call, report->calls)
        if ((call->blocks || call->own[MEASURE_PEAK] || call->own[MEASURE_GROWTH]) &&
            (!settings->resource || settings->resource == &resources[call->resource]))
            add_sample(&profile, call);
    put_gzipped(out, bytes);
}
