#include "reports/load/reader.h"

/* A record may be longer. When a struct gains a field, its row keeps the old length, and its reader copies it
 * over zeros as read_start does. */
static const size_t least_length[MLEAK_RECORD_TYPE_END] = {
    [MLEAK_RECORD_STRING] = sizeof(struct mleak_string) + 1,
    [MLEAK_RECORD_MODULE] = sizeof(struct mleak_module),
    [MLEAK_RECORD_NATIVE_FRAME] = sizeof(struct mleak_native_frame),
    [MLEAK_RECORD_PYTHON_FRAME] = sizeof(struct mleak_python_frame),
    [MLEAK_RECORD_STACK] = sizeof(struct mleak_stack),
    [MLEAK_RECORD_SITE] = offsetof(struct mleak_site, first_tick),
    [MLEAK_RECORD_HISTORY] = sizeof(struct mleak_history),
    [MLEAK_RECORD_NAMES] = sizeof(struct mleak_names),
    [MLEAK_RECORD_POOL] = sizeof(struct mleak_pool),
    [MLEAK_RECORD_REFUSAL] = sizeof(struct mleak_refusal),
    [MLEAK_RECORD_FAILURE] = sizeof(struct mleak_failure),
    [MLEAK_RECORD_LIBRARY] = sizeof(struct mleak_library),
    [MLEAK_RECORD_SETTING] = sizeof(struct mleak_setting),
    [MLEAK_RECORD_START] = offsetof(struct mleak_start, program) + 1,
    [MLEAK_RECORD_OUTCOME] = sizeof(struct mleak_outcome),
    [MLEAK_RECORD_LOOP] = sizeof(struct mleak_loop),
    [MLEAK_RECORD_HOST_REFUSAL] = sizeof(struct mleak_host_refusal),
};

uint32_t tag_at(const struct reader *reader, size_t ref)
{
    if (ref < reader->contents->first_record || ref % 8 || ref + 8 > reader->length)
        return 0;
    uint32_t tag = *(const uint32_t *)(reader->bytes + ref), type = MLEAK_TAG_TYPE(tag),
             length = MLEAK_TAG_LENGTH(tag);
    bool is_known = type < MLEAK_RECORD_TYPE_END;
    bool is_possible =
        type && (reader->contents->may_be_extended || (is_known && tag == MLEAK_TAG(type, length)));
    return is_possible && length >= (is_known ? least_length[type] : 1) && length <= reader->length - ref
               ? tag
               : 0;
}

const void *record_at(const struct reader *reader, mleak_ref ref, enum mleak_record_type type)
{
    return MLEAK_TAG_TYPE(tag_at(reader, ref)) == type ? reader->bytes + ref : NULL;
}

const void *object_at(const struct reader *reader, mleak_ref ref, enum mleak_record_type type)
{
    return record_at(reader, ref, type) ? reader->objects[ref / 8] : NULL;
}

const struct mleak_string *string_at(const struct reader *reader, mleak_ref ref)
{
    const struct mleak_string *string = record_at(reader, ref, MLEAK_RECORD_STRING);
    bool whole = string && string->length < MLEAK_TAG_LENGTH(string->tag) - sizeof *string &&
                 !string->text[string->length];
    return whole ? string : NULL;
}

const char *text_at(const struct reader *reader, mleak_ref ref)
{
    const struct mleak_string *string = string_at(reader, ref);
    return string ? run_string(reader->run, string->text) : NULL;
}

bool amounts_are_valid(const int64_t *amounts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (amounts[i] < 0 || amounts[i] > LARGEST_AMOUNT)
            return false;
    return true;
}
