#include "reports/load/modules.h"

#include "capture/format.h"

_Static_assert((int)LONGEST_BUILD_ID == MLEAK_BUILD_ID_MAX, "build ids are copied whole");

bool decode_build_id(const uint8_t *bytes, uint32_t length, struct build_id *id)
{
    memcpy(id->bytes, bytes, sizeof id->bytes);
    id->length = length;
    return length <= sizeof id->bytes;
}

const struct module *decode_module(struct run *run, const char *path, const void *bytes, size_t length)
{
    struct mleak_module record;
    if (length != sizeof record)
        return NULL;
    memcpy(&record, bytes, sizeof record);
    struct module module = {.path = path,
                            .is_interpreter = record.flags & MLEAK_MODULE_INTERPRETER,
                            .is_loader = record.flags & MLEAK_MODULE_LOADER,
                            .file_size = record.file_size,
                            .file_modified_ns = record.file_modified_ns};
    return decode_build_id(record.build_id, record.build_id_length, &module.build_id)
               ? run_module(run, module)
               : NULL;
}

GBytes *encode_module(const struct module *module)
{
    struct mleak_module record = {.tag = MLEAK_TAG(MLEAK_RECORD_MODULE, sizeof record),
                                  .flags = (module->is_interpreter ? MLEAK_MODULE_INTERPRETER : 0) |
                                           (module->is_loader ? MLEAK_MODULE_LOADER : 0),
                                  .build_id_length = module->build_id.length,
                                  .file_size = module->file_size,
                                  .file_modified_ns = module->file_modified_ns};
    memcpy(record.build_id, module->build_id.bytes, sizeof record.build_id);
    return g_bytes_new(&record, sizeof record);
}
