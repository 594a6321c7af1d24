/*
 * Writing from start to end. The object's content is, in this order: `stored`, which the store already shows
 * (after a flush, or when appending); or else the parts of `upload`; and then the spool.
 */
#include "io/remote/files/files.h"
#include "io/remote/files/spool.h"
#include "io/remote/store/upload.h"

enum { PARTS_AT_ONCE = 4 };

struct writer {
    struct open_object object;
    struct version stored;
    struct upload upload;
    struct spool spool;
};

static mleak_io_code open_writer(struct open_object *object, struct mleak_io_error *error)
{
    (void)error;
    struct writer *writer = (struct writer *)object;
    spool_init(&writer->spool, object->at.path);
    writer->upload = (struct upload){
        .at = &object->at, .key = object->at.key, .only_if_absent = object->flags & MLEAK_IO_EXCLUSIVE};
    writer->stored = object->base_version;
    return MLEAK_IO_OK;
}

/* Whole parts wait for others, to travel together, while memory allows. */
static bool is_time_to_send(struct writer *writer, size_t part, size_t coming)
{
    uint64_t held = writer->spool.length;
    return held && held % part == 0 &&
           (held >= PARTS_AT_ONCE * part || coming >= PARTS_AT_ONCE * part ||
            !spool_fits(&writer->spool, held + part));
}

static mleak_io_code add(struct open_object *object, const char *data, size_t size,
                         struct mleak_io_error *error)
{
    struct writer *writer = (struct writer *)object;
    struct spool *spool = &writer->spool;
    while (size) {
        size_t part = upload_part_size(&writer->upload), taken = 0;
        if (is_time_to_send(writer, part, size)) {
            IO_TRY(upload_send(&writer->upload, spool_payload(spool), error));
            spool_empty(spool);
        } else if (spool->length == 0 && size >= 2 * part) {
            taken = size - size % part;
            IO_TRY(upload_send(&writer->upload, (struct payload){.data = data, .length = taken}, error));
        } else {
            size_t room = part - spool->length % part;
            taken = size < room ? size : room;
            IO_TRY(spool_write(spool, spool->length, data, taken, error));
        }
        data += taken;
        size -= taken;
    }
    return MLEAK_IO_OK;
}

/* An object cannot grow, so its next version starts with a copy of it. */
static mleak_io_code carry_over(struct writer *writer, struct mleak_io_error *error)
{
    const struct location *at = &writer->object.at;
    struct version stored = writer->stored;
    writer->stored = (struct version){0};
    if (providers[at->provider].copies_parts && stored.size >= SMALLEST_PART)
        return upload_copy(&writer->upload, at, at->key, &stored, error);
    return read_whole(&writer->object, &stored, add, error);
}

static mleak_io_code write_on(struct open_object *object, uint64_t offset, const void *data, size_t size,
                              struct mleak_io_error *error)
{
    (void)offset;
    struct writer *writer = (struct writer *)object;
    if (writer->stored.size)
        IO_TRY(carry_over(writer, error));
    return add(object, data, size, error);
}

static mleak_io_code commit_writer(struct open_object *object, struct version *made,
                                   struct mleak_io_error *error)
{
    struct writer *writer = (struct writer *)object;
    /* If the spool is the whole object, it stays, and the next flush needs no download. */
    bool is_whole = upload_is_simple(&writer->upload, writer->spool.length);
    IO_TRY(upload_commit(&writer->upload, spool_payload(&writer->spool), made, error));
    if (!is_whole) {
        writer->stored = *made;
        spool_free(&writer->spool);
    }
    return MLEAK_IO_OK;
}

static uint64_t writer_length(struct open_object *object)
{
    const struct writer *writer = (struct writer *)object;
    return writer->stored.size + writer->upload.size + writer->spool.length;
}

static void release_writer(struct open_object *object, bool is_inherited)
{
    struct writer *writer = (struct writer *)object;
    spool_free(&writer->spool);
    (is_inherited ? upload_forget : upload_abort)(&writer->upload);
}

const struct object_kind writer_kind = {.size = sizeof(struct writer),
                                        .open = open_writer,
                                        .write = write_on,
                                        .commit = commit_writer,
                                        .length = writer_length,
                                        .release = release_writer};
