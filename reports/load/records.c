#include "reports/load/records.h"

#include "common/system.h"

#include <math.h>

enum { DEEPEST_STACK = 4096 };
#define LARGEST_AMOUNT ((int64_t)1 << 60)

struct reader {
    struct run *run;
    struct image *image;
    const char *bytes;
    size_t length;
    const void **objects; /* what each record became, by offset / 8 */
    const char *directory;
};

struct counted_stack {
    struct stack stack;
    unsigned depth;
};

static const size_t least_length[MLEAK_RECORD_TYPE_END] = {
    [MLEAK_RECORD_STRING] = sizeof(struct mleak_string) + 1,
    [MLEAK_RECORD_MODULE] = sizeof(struct mleak_module),
    [MLEAK_RECORD_NATIVE_FRAME] = sizeof(struct mleak_native_frame),
    [MLEAK_RECORD_PYTHON_FRAME] = sizeof(struct mleak_python_frame),
    [MLEAK_RECORD_STACK] = sizeof(struct mleak_stack),
    [MLEAK_RECORD_SITE] = sizeof(struct mleak_site),
    [MLEAK_RECORD_HISTORY] = sizeof(struct mleak_history),
    [MLEAK_RECORD_NAMES] = sizeof(struct mleak_names),
};

/* The tag at `ref`, or 0 unless a whole record of a known type lies there. */
static uint32_t tag_at(const struct reader *reader, size_t ref)
{
    if (ref < sizeof(struct mleak_header) || ref % 8 || ref + 8 > reader->length)
        return 0;
    uint32_t tag = *(const uint32_t *)(reader->bytes + ref), type = MLEAK_TAG_TYPE(tag),
             length = MLEAK_TAG_LENGTH(tag);
    bool whole = type && type < MLEAK_RECORD_TYPE_END && length >= least_length[type] && length % 8 == 0 &&
                 length <= reader->length - ref;
    return whole ? tag : 0;
}

static const void *record_at(const struct reader *reader, mleak_ref ref, enum mleak_record_type type)
{
    return MLEAK_TAG_TYPE(tag_at(reader, ref)) == type ? reader->bytes + ref : NULL;
}

/* Only records that came earlier have objects, which rules out cycles. */
static const void *object_at(const struct reader *reader, mleak_ref ref, enum mleak_record_type type)
{
    return record_at(reader, ref, type) ? reader->objects[ref / 8] : NULL;
}

static const struct mleak_string *string_at(const struct reader *reader, mleak_ref ref)
{
    const struct mleak_string *string = record_at(reader, ref, MLEAK_RECORD_STRING);
    bool whole = string && string->length < MLEAK_TAG_LENGTH(string->tag) - sizeof *string &&
                 !string->text[string->length];
    return whole ? string : NULL;
}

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
    const int64_t amounts[] = {site->bytes,      site->count,      site->reserved,  site->held_bytes,
                               site->held_count, site->lost_bytes, site->lost_count};
    for (size_t i = 0; i < G_N_ELEMENTS(amounts); i++)
        if (amounts[i] < 0 || amounts[i] > LARGEST_AMOUNT)
            return false;
    return site->resource < MLEAK_RESOURCE_COUNT && isfinite(site->variance) &&
           isfinite(site->held_variance) && point_is_sound(&site->open);
}

static const void *read_site(struct reader *reader, const struct mleak_site *record)
{
    struct site site = {record, object_at(reader, record->stack, MLEAK_RECORD_STACK),
                        record_at(reader, record->history, MLEAK_RECORD_HISTORY),
                        record_at(reader, record->names, MLEAK_RECORD_NAMES)};
    if (!counters_are_sound(record) || (record->stack && !site.stack) || (record->names && !site.names) ||
        (record->history && !history_is_sound(site.history)))
        return NULL;
    /* Most sites only ever held temporaries, and have nothing to say. */
    if (record->history || record->bytes || record->count || record->reserved || record->held_count ||
        record->held_bytes || record->open.low.count)
        g_ptr_array_add(reader->image->sites,
                        memcpy(run_allocate(reader->run, sizeof site), &site, sizeof site));
    return record;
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
    reader->directory = directory ? directory->text : "";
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
    return NULL;
}
