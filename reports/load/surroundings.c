#include "reports/load/surroundings.h"

const void *read_pool(struct reader *reader, const struct mleak_pool *record)
{
    const struct mleak_string *name = string_at(reader, record->name);
    const int64_t amounts[] = {record->allocations, record->live,          record->peak_live,
                               record->reserved,    record->peak_reserved, record->capacity};
    if (!name || record->resource >= MLEAK_RESOURCE_COUNT || record->device < -1 ||
        !amounts_are_sound(amounts, G_N_ELEMENTS(amounts)))
        return NULL;
    struct pool pool = {record, name->text, reader->image};
    return keep(reader, reader->image->pools, &pool, sizeof pool);
}

const void *read_failure(struct reader *reader, const struct mleak_failure *record)
{
    const struct mleak_string *call = string_at(reader, record->call);
    struct failed_call failure = {record, call ? call->text : NULL,
                                  object_at(reader, record->stack, MLEAK_RECORD_STACK)};
    if (!call || (record->stack && !failure.stack))
        return NULL;
    return keep(reader, reader->image->failures, &failure, sizeof failure);
}

const void *read_library(struct reader *reader, const struct mleak_library *record)
{
    const struct mleak_string *path = string_at(reader, record->path),
                              *compiler = string_at(reader, record->compiler);
    if (!path || (record->compiler && !compiler) || record->build_id_length > MLEAK_BUILD_ID_MAX)
        return NULL;
    const char *slash = strrchr(path->text, '/');
    struct library library = {record, path->text, slash ? slash + 1 : path->text,
                              compiler ? compiler->text : NULL};
    return keep(reader, reader->image->libraries, &library, sizeof library);
}

const void *read_setting(struct reader *reader, const struct mleak_setting *record)
{
    const struct mleak_string *name = string_at(reader, record->name),
                              *value = string_at(reader, record->value);
    if (!name || !value)
        return NULL;
    struct setting setting = {name->text, value->text, record->is_variable};
    return keep(reader, reader->image->settings, &setting, sizeof setting);
}
