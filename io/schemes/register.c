#include "io/base/path.h"
#include "io/schemes/adapter.h"
#include "io/schemes/schemes.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Of the first release's table. A table that ends before a later member has NULL there. */
    FIRST_TABLE_SIZE = offsetof(struct mleak_io_filesystem, copy) + sizeof(void (*)(void)),
    KNOWN_FLAGS = (MLEAK_IO_ATOMIC << 1) - 1,
};

static const char *why_incomplete(const struct mleak_io_filesystem *table)
{
    if (!table->open || !table->read || !table->stat)
        return "a file system needs open, read and stat";
    if (!(table->open_flags & MLEAK_IO_WRITE) && (table->write || (table->open_flags & ~MLEAK_IO_READ)))
        return "a file system that writes needs MLEAK_IO_WRITE in open_flags";
    if ((table->open_flags & MLEAK_IO_WRITE) && !(table->write && table->size))
        return "MLEAK_IO_WRITE in open_flags needs write and size";
    if ((table->open_flags & MLEAK_IO_ATOMIC) && !(table->close && table->discard))
        return "MLEAK_IO_ATOMIC in open_flags needs close and discard";
    return NULL;
}

static mleak_io_code copy_table(const char *root, const struct mleak_io_filesystem *given,
                                struct mleak_io_filesystem *table, struct mleak_io_error *error)
{
    if (given->struct_size < FIRST_TABLE_SIZE)
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, root,
                       "struct_size must be sizeof(struct mleak_io_filesystem), not %u", given->struct_size);
    if (given->struct_size > sizeof *table || (given->open_flags & ~KNOWN_FLAGS))
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, root,
                       "the file system was built for a newer libmleak_io than this one; upgrade mleak");
    memcpy(table, given, given->struct_size);
    const char *reason = why_incomplete(table);
    return reason ? io_fail(error, MLEAK_IO_INVALID_ARGUMENT, root, "%s", reason) : MLEAK_IO_OK;
}

static mleak_io_code add(struct registration *added, const struct mleak_io_filesystem *given,
                         struct mleak_io_error *error)
{
    const char *root = added->root;
    if (scheme_length(root) != strlen(root))
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, root,
                       "a scheme is a letter, followed by any letters, digits and dots");
    IO_TRY(copy_table(root, given, &added->table, error));
    adapt_files(&added->adapter);
    adapt_paths(&added->adapter);
    /* The first test finds the schemes of the build, and the second settles a race. */
    const struct filesystem *taken;
    if (filesystem_of(root, &taken, NULL) == MLEAK_IO_OK || !registry_add(added))
        return io_fail(error, MLEAK_IO_ALREADY_EXISTS, root, "this scheme already has a file system");
    return MLEAK_IO_OK;
}

mleak_io_code mleak_io_register_filesystem(const char *scheme, const struct mleak_io_filesystem *filesystem,
                                           void *context, struct mleak_io_error *error)
{
    if (!scheme || !filesystem)
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, __func__, "the scheme and the table cannot be NULL");
    size_t size = strlen(scheme) + 1;
    struct registration *added = calloc(1, sizeof *added + 2 * size + SEPARATOR_LENGTH);
    if (!added)
        return io_fail_memory(error, scheme);
    added->context = context;
    added->root = stpcpy(added->scheme, scheme) + 1;
    stpcpy(stpcpy(added->root, scheme), "://");
    mleak_io_code code = add(added, filesystem, error);
    if (code)
        free(added);
    return code;
}
