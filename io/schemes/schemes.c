#include "io/schemes/schemes.h"

#include "io/base/path.h"
#include "io/local/local.h"
#include "io/ram/ram.h"
#include "io/remote/remote.h"
#include "io/schemes/registry.h"

#include <string.h>

static const struct {
    const char *name;
    const struct filesystem *filesystem;
} schemes[] = {
    {"", &local_filesystem},          {"file", &local_filesystem},      {"ram", &ram_filesystem},
#ifdef MLEAK_IO_REMOTE
    {"gs", &object_store_filesystem}, {"s3", &object_store_filesystem},
#endif
};

enum { SCHEME_COUNT = sizeof schemes / sizeof *schemes };

const char *mleak_io_scheme(size_t index)
{
    if (index < SCHEME_COUNT)
        return schemes[index].name;
    const struct registration *registered = registry_at(index - SCHEME_COUNT);
    return registered ? registered->scheme : NULL;
}

mleak_io_code filesystem_of(const char *path, const struct filesystem **filesystem,
                            struct mleak_io_error *error)
{
    size_t length = scheme_length(path);
    if (length)
        length -= SEPARATOR_LENGTH;
    for (size_t i = 0; i < SCHEME_COUNT; i++) {
        if (strncmp(schemes[i].name, path, length) == 0 && !schemes[i].name[length]) {
            *filesystem = schemes[i].filesystem;
            return MLEAK_IO_OK;
        }
    }
    const struct registration *registered = registration_of(path);
    if (registered) {
        *filesystem = &registered->adapter;
        return MLEAK_IO_OK;
    }
    return io_fail(error, MLEAK_IO_UNIMPLEMENTED, path, "File system scheme '%.*s' not implemented",
                   (int)length, path);
}
