/* Open objects. There are three kinds: a reader, a streaming writer, and a local copy for updating. */
#ifndef MLEAK_IO_REMOTE_FILES_H
#define MLEAK_IO_REMOTE_FILES_H

#include "io/base/filesystem.h"
#include "io/remote/store/download.h"

#include <sys/types.h>

struct open_object {
    struct handle handle;
    const struct object_kind *kind;
    struct location at;
    unsigned flags;
    pid_t owner;
    bool has_changes;            /* that the store does not show yet */
    struct version base_version; /* what they are changes to, unless they replace the object */
};

/* What a kind lacks, its flags rule out. */
struct object_kind {
    size_t size; /* of its struct, which starts with an open_object and arrives zeroed */
    bool seekable;
    /* `release` follows even if this fails. */
    mleak_io_code (*open)(struct open_object *object, struct mleak_io_error *error);
    mleak_io_code (*read)(struct open_object *object, uint64_t offset, void *to, size_t size, size_t *count,
                          struct mleak_io_error *error);
    mleak_io_code (*read_at)(struct open_object *object, uint64_t offset, void *to, size_t size,
                             size_t *count, struct mleak_io_error *error);
    mleak_io_code (*write)(struct open_object *object, uint64_t offset, const void *data, size_t size,
                           struct mleak_io_error *error);
    mleak_io_code (*truncate)(struct open_object *object, uint64_t size, struct mleak_io_error *error);
    mleak_io_code (*commit)(struct open_object *object, struct version *made, struct mleak_io_error *error);
    /* Optional. Afterwards, `length` is right. */
    mleak_io_code (*find_length)(struct open_object *object, struct mleak_io_error *error);
    uint64_t (*length)(struct open_object *object);
    /* An upload that was inherited through fork is the parent's to finish. */
    void (*release)(struct open_object *object, bool is_inherited);
};

extern const struct object_kind reader_kind, writer_kind, updater_kind;

/*
 * This process has changed an object in place, and not replaced it. As with a local file, its readers go on
 * in the new version. GFile's "+" modes, which are a reader and a writer, depend on that.
 */
void readers_follow(const struct location *at, const struct version *old, const struct version *new);

/* Gives all of `version` to `take`, in order. */
mleak_io_code read_whole(struct open_object *object, const struct version *version,
                         mleak_io_code (*take)(struct open_object *object, const char *data, size_t size,
                                               struct mleak_io_error *error),
                         struct mleak_io_error *error);

#endif
