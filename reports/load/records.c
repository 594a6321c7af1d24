#include "reports/load/records.h"

#include "common/system.h"
#include "reports/load/outcomes.h"
#include "reports/load/surroundings.h"

#include <math.h>

enum { DEEPEST_STACK = 4096 };

struct counted_stack {
    struct stack stack;
    unsigned depth;
};

static const void *read_module(struct reader *reader, const struct mleak_module *record)
{
    const struct mleak_string *path = string_at(reader, record->path);
    return path && record->build_id_length <= MLEAK_BUILD_ID_MAX ? run_module(reader->run, path->text, record)
                                                                 : NULL;
}

static const void *read_native_frame(struct reader *reader, const struct mleak_native_frame *record)
{
    const struct module *module = object_at(reader, record->module, MLEAK_RECORD_MODULE);
    if (record->module && !module)
        return NULL;
    return run_frame(reader->run, (struct frame){.module = module, .address = record->address});
}

static const void *read_python_frame(struct reader *reader, const struct mleak_python_frame *record)
{
    const struct mleak_string *function = string_at(reader, record->function),
                              *file = string_at(reader, record->file);
    if (!function || !file)
        return NULL;
    bool relative = file->text[0] != '/' && file->text[0] != '<';
    g_autofree char *path =
        relative ? g_build_filename(reader->directory, file->text, NULL) : g_strdup(file->text);
    return run_frame(reader->run, (struct frame){.python = true,
                                                 .function = function->text,
                                                 .file = file->text,
                                                 .path = path,
                                                 .line = record->line,
                                                 .is_users = !is_library_file(file->text)});
}

static const void *read_stack(struct reader *reader, const struct mleak_stack *record)
{
    const struct frame *frame = object_at(reader, record->frame, MLEAK_RECORD_NATIVE_FRAME);
    if (!frame)
        frame = object_at(reader, record->frame, MLEAK_RECORD_PYTHON_FRAME);
    const struct counted_stack *caller = object_at(reader, record->caller, MLEAK_RECORD_STACK);
    if (!frame || (record->caller && (!caller || caller->depth == DEEPEST_STACK)))
        return NULL;
    struct counted_stack *stack = run_allocate(reader->run, sizeof *stack);
    *stack = (struct counted_stack){{frame, (const struct stack *)caller}, caller ? caller->depth + 1 : 1};
    return stack;
}

static bool point_is_sound(const struct mleak_point *point)
{
    const float values[] = {point->tick, point->low.bytes, point->low.count, point->low.variance};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (!isfinite(values[i]) || values[i] < 0)
            return false;
    return point->low.bytes < (float)LARGEST_AMOUNT && point->low.count < (float)LARGEST_AMOUNT;
}

static bool history_is_sound(const struct mleak_history *history)
{
    if (!history ||
        history->count > (MLEAK_TAG_LENGTH(history->tag) - sizeof *history) / sizeof *history->points)
        return false;
    for (uint32_t i = 0; i < history->count; i++)
        if (!point_is_sound(&history->points[i]))
            return false;
    return true;
}

static bool counters_are_sound(const struct mleak_site *site)
{
    const int64_t amounts[] = {site->bytes,      site->count,      site->reserved,   site->held_bytes,
                               site->held_count, site->lost_bytes, site->lost_count, site->bytes_at_peak};
    return amounts_are_sound(amounts, G_N_ELEMENTS(amounts)) && site->resource < MLEAK_RESOURCE_COUNT &&
           isfinite(site->variance) && isfinite(site->held_variance) && point_is_sound(&site->open);
}

static struct site site_from(const struct reader *reader, const struct mleak_site *record)
{
    return (struct site){record, object_at(reader, record->stack, MLEAK_RECORD_STACK),
                         record_at(reader, record->history, MLEAK_RECORD_HISTORY),
                         record_at(reader, record->names, MLEAK_RECORD_NAMES),
                         object_at(reader, record->pool, MLEAK_RECORD_POOL)};
}

static const void *read_site(struct reader *reader, const struct mleak_site *record)
{
    struct site site = site_from(reader, record);
    bool of_segments = record->flags & MLEAK_SITE_SEGMENTS;
    if (!counters_are_sound(record) || (record->stack && !site.stack) || (record->names && !site.names) ||
        ((record->pool || of_segments) && !site.pool) || (record->history && !history_is_sound(site.history)))
        return NULL;
    /* Most sites only ever held temporaries, and have nothing to say. */
    if (record->history || record->bytes || record->count || record->reserved || record->held_count ||
        record->held_bytes || record->open.low.count || site_bytes_at_peak(reader->image, &site))
        keep(reader, of_segments ? reader->image->segments : reader->image->sites, &site, sizeof site);
    return record;
}

/* NULL for a site that a running process added while it was being read. */
static const struct site *keep_site(struct reader *reader, mleak_ref ref)
{
    const struct mleak_site *record = object_at(reader, ref, MLEAK_RECORD_SITE);
    struct site site = record ? site_from(reader, record) : (struct site){0};
    return record ? keep(reader, NULL, &site, sizeof site) : NULL;
}

static const void *read_shortage(struct reader *reader, const struct mleak_shortage *record)
{
    const int64_t amounts[] = {record->requested, record->live, record->cached};
    struct refusal refusal = {record, .pool = object_at(reader, record->pool, MLEAK_RECORD_POOL)};
    if (!refusal.pool || record->holder_count > MLEAK_SHORTAGE_HOLDERS ||
        !amounts_are_sound(amounts, G_N_ELEMENTS(amounts)))
        return NULL;
    return keep(reader, reader->image->refusals, &refusal, sizeof refusal);
}

/* A shortage is rewritten in place, so it may refer to sites that come after it. */
static void find_holders(struct reader *reader, struct refusal *refusal)
{
    const struct mleak_shortage *record = refusal->record;
    refusal->site = keep_site(reader, record->site);
    refusal->holders = run_allocate(reader->run, (record->holder_count + 1) * sizeof *refusal->holders);
    for (const struct mleak_holder *held = record->holders; held < record->holders + record->holder_count;
         held++) {
        const struct site *site = amounts_are_sound(&held->bytes, 1) ? keep_site(reader, held->site) : NULL;
        if (site)
            refusal->holders[refusal->holder_count++] = (struct holder){site, held->bytes, held->count};
    }
}

static const void *read_start_record(struct reader *reader, const struct mleak_start *record)
{
    struct mleak_start start = {0};
    memcpy(&start, record, MIN(MLEAK_TAG_LENGTH(record->tag), sizeof start));
    return start_is_sound(&start) ? keep(reader, reader->image->starts, &start, sizeof start) : NULL;
}

static const void *read_record(struct reader *reader, mleak_ref ref, enum mleak_record_type type)
{
    const void *record = reader->bytes + ref;
    switch (type) {
    case MLEAK_RECORD_STRING:
        return string_at(reader, ref);
    case MLEAK_RECORD_MODULE:
        return read_module(reader, record);
    case MLEAK_RECORD_NATIVE_FRAME:
        return read_native_frame(reader, record);
    case MLEAK_RECORD_PYTHON_FRAME:
        return read_python_frame(reader, record);
    case MLEAK_RECORD_STACK:
        return read_stack(reader, record);
    case MLEAK_RECORD_SITE:
        return read_site(reader, record);
    case MLEAK_RECORD_POOL:
        return read_pool(reader, record);
    case MLEAK_RECORD_SHORTAGE:
        return read_shortage(reader, record);
    case MLEAK_RECORD_FAILURE:
        return read_failure(reader, record);
    case MLEAK_RECORD_LIBRARY:
        return read_library(reader, record);
    case MLEAK_RECORD_SETTING:
        return read_setting(reader, record);
    case MLEAK_RECORD_START:
        return read_start_record(reader, record);
    case MLEAK_RECORD_OUTCOME:
        return outcome_is_sound(record)
                   ? keep(reader, reader->image->outcomes, record, sizeof(struct mleak_outcome))
                   : NULL;
    default: /* checked by the site that refers to it */
        return record;
    }
}

static bool read_identity(struct reader *reader)
{
    const struct mleak_header *header = reader->image->header;
    const struct mleak_string *command = string_at(reader, header->command),
                              *executable = string_at(reader, header->executable),
                              *directory = string_at(reader, header->directory);
    if ((header->command && !command) || (header->executable && !executable) ||
        (header->directory && !directory))
        return false;
    reader->directory = reader->image->directory = directory ? directory->text : "";
    reader->image->executable = executable ? executable->text : "";
    GPtrArray *arguments = g_ptr_array_new();
    for (size_t at = 0; command && at < command->length; at += strlen(command->text + at) + 1)
        g_ptr_array_add(arguments, g_strdup(command->text + at));
    g_ptr_array_add(arguments, NULL);
    reader->image->command = (char **)g_ptr_array_free(arguments, false);
    return true;
}

char *read_records(struct run *run, struct image *image, size_t length)
{
    g_autofree const void **objects = g_new0(const void *, length / 8 + 1);
    struct reader reader = {run, image, (const char *)image->header, length, objects, ""};
    if (!read_identity(&reader))
        return g_strdup("corrupt: its command is unreadable");
    for (size_t ref = sizeof *image->header; ref < image->header->length;) {
        uint32_t tag = tag_at(&reader, ref);
        if (!tag || !(objects[ref / 8] = read_record(&reader, (mleak_ref)ref, MLEAK_TAG_TYPE(tag))))
            return g_strdup_printf("corrupt: the record at byte %zu makes no sense", ref);
        ref += MLEAK_TAG_LENGTH(tag);
    }
    FOR_EACH (struct refusal, refusal, image->refusals)
        find_holders(&reader, refusal);
    return NULL;
}
