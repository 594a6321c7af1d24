#include "reports/load/records.h"

#include "reports/load/children.h"
#include "reports/load/keepers.h"
#include "reports/load/modules.h"
#include "reports/load/pools.h"
#include "reports/load/sites.h"
#include "reports/load/stacks.h"

static const void *read_library(struct reader *reader, const struct mleak_library *record)
{
    struct library library = {.path = text_at(reader, record->path),
                              .compiler = text_at(reader, record->compiler)};
    if (!library.path || (record->compiler && !library.compiler) ||
        !decode_build_id(record->build_id, record->build_id_length, &library.build_id))
        return NULL;
    const char *slash = strrchr(library.path, '/');
    library.name = slash ? slash + 1 : library.path;
    return run_keep(reader->run, reader->image->libraries, &library, sizeof library);
}

static const void *read_setting(struct reader *reader, const struct mleak_setting *record)
{
    struct setting setting = {text_at(reader, record->name), text_at(reader, record->value),
                              record->is_variable};
    return setting.name && setting.value
               ? run_keep(reader->run, reader->image->settings, &setting, sizeof setting)
               : NULL;
}

static const void *read_start(struct reader *reader, const struct mleak_start *record)
{
    struct mleak_start whole = {0};
    struct start start;
    memcpy(&whole, record, MIN(MLEAK_TAG_LENGTH(record->tag), sizeof whole));
    return decode_start(reader->run, &whole, &start)
               ? run_keep(reader->run, reader->image->starts, &start, sizeof start)
               : NULL;
}

static const void *read_outcome(struct reader *reader, const struct mleak_outcome *record)
{
    struct outcome outcome;
    return decode_outcome(record, &outcome)
               ? run_keep(reader->run, reader->image->outcomes, &outcome, sizeof outcome)
               : NULL;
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
    case MLEAK_RECORD_REFUSAL:
    case MLEAK_RECORD_HOST_REFUSAL:
        return refusal_is_valid(reader, record) ? record : NULL;
    case MLEAK_RECORD_FAILURE:
        return read_failure(reader, record);
    case MLEAK_RECORD_LIBRARY:
        return read_library(reader, record);
    case MLEAK_RECORD_SETTING:
        return read_setting(reader, record);
    case MLEAK_RECORD_START:
        return read_start(reader, record);
    case MLEAK_RECORD_OUTCOME:
        return read_outcome(reader, record);
    case MLEAK_RECORD_LOOP:
        return read_loop(reader, record);
    default: /* checked by the site that refers to it */
        return record;
    }
}

static bool is_new_resource(const struct reader *reader, unsigned resource)
{
    return reader->contents->may_be_extended && resource >= MLEAK_RESOURCE_COUNT &&
           resource < MLEAK_RESOURCE_ROOM;
}

static bool is_new_pool(const struct reader *reader, mleak_ref ref)
{
    const struct mleak_pool *pool = record_at(reader, ref, MLEAK_RECORD_POOL);
    return pool && is_new_resource(reader, pool->resource);
}

/* Returns true for a record that only a newer mleak understands. */
static bool skip_if_new(struct reader *reader, mleak_ref ref, unsigned type)
{
    const struct mleak_site *site = (const void *)(reader->bytes + ref);
    const struct mleak_refusal *refusal = (const void *)site;
    switch (type) {
    case MLEAK_RECORD_SITE:
        if (!is_new_resource(reader, site->resource))
            return false;
        reader->image->has_unknown_facts |= site->peak_count || site->bytes; /* it might have leaked */
        return true;
    case MLEAK_RECORD_POOL:
        return is_new_pool(reader, ref);
    case MLEAK_RECORD_REFUSAL:
        return is_new_pool(reader, refusal->pool);
    default:
        return type >= MLEAK_RECORD_TYPE_END;
    }
}

static bool read_identity(struct reader *reader)
{
    const struct contents *contents = reader->contents;
    const struct mleak_string *command = string_at(reader, contents->command);
    const char *executable = text_at(reader, contents->executable),
               *directory = text_at(reader, contents->directory);
    if ((contents->command && !command) || (contents->executable && !executable) ||
        (contents->directory && !directory))
        return false;
    reader->image->directory = directory ? directory : "";
    reader->image->executable = executable ? executable : "";
    GPtrArray *arguments = g_ptr_array_new();
    for (size_t at = 0; command && at < command->length; at += strlen(command->text + at) + 1)
        g_ptr_array_add(arguments, g_strdup(command->text + at));
    g_ptr_array_add(arguments, NULL);
    reader->image->command = (char **)g_ptr_array_free(arguments, false);
    return true;
}

char *read_records(struct run *run, struct image *image, const void *bytes, size_t length,
                   const struct contents *contents, GBytes *keepers)
{
    g_autofree const void **objects = g_new0(const void *, length / 8 + 1);
    g_autoptr(GPtrArray) refusals = g_ptr_array_new();
    struct reader reader = {run, image, bytes, length, contents, .objects = objects};
    if (!read_identity(&reader))
        return g_strdup("corrupt: its command is unreadable");
    for (uint32_t ref = (mleak_ref)contents->first_record, tag; ref < contents->end;
         ref += MLEAK_TAG_LENGTH(tag)) {
        tag = tag_at(&reader, ref);
        unsigned type = MLEAK_TAG_TYPE(tag);
        if (type >= MLEAK_RECORD_TYPE_END && tag & MLEAK_TAG_ESSENTIAL)
            return g_strdup_printf(
                "written by a newer mleak (this one does not know records of type %u, which are essential)",
                type);
        if (skip_if_new(&reader, ref, type))
            continue;
        if (!tag || !(objects[ref / 8] = read_record(&reader, ref, type)))
            return g_strdup_printf("corrupt: the record at byte %u makes no sense", ref);
        if (type == MLEAK_RECORD_REFUSAL || type == MLEAK_RECORD_HOST_REFUSAL)
            g_ptr_array_add(refusals, (void *)objects[ref / 8]);
    }
    FOR_EACH (const struct mleak_refusal, refusal, refusals)
        add_refusal(&reader, refusal);
    add_later_stacks(&reader);
    find_latest_sites(&reader);
    if (keepers)
        decode_keepers(&reader, keepers);
    return NULL;
}
