#include "io/remote/files/copies.h"

#include "io/remote/files/files.h"
#include "io/remote/store/call.h"
#include "io/remote/store/upload.h"

#include <stdlib.h>
#include <string.h>

static mleak_io_code copy_in_parts(const struct location *from, const char *key, const struct location *to,
                                   const char *new_key, struct mleak_io_error *error)
{
    struct version version;
    IO_TRY(object_head(from, key, &version, error));
    struct upload upload = {.at = to, .key = new_key};
    mleak_io_code code = upload_copy(&upload, from, key, &version, error);
    if (code == MLEAK_IO_OK)
        code = upload_commit(&upload, (struct payload){0}, &version, error);
    upload_abort(&upload);
    return code;
}

struct relay {
    struct open_object source, *target;
};

static mleak_io_code pass_on(struct open_object *source, const char *data, size_t size,
                             struct mleak_io_error *error)
{
    struct open_object *target = ((struct relay *)source)->target;
    return writer_kind.write(target, writer_kind.length(target), data, size, error);
}

static mleak_io_code copy_through_here(const struct location *from, const char *key,
                                       const struct location *to, const char *new_key,
                                       struct mleak_io_error *error)
{
    struct version version;
    IO_TRY(object_head(from, key, &version, error));
    struct relay relay = {.source.at = *from, .target = calloc(1, writer_kind.size)};
    struct open_object *target = relay.target;
    if (!target)
        return io_fail_memory(error, to->path);
    *target = (struct open_object){.kind = &writer_kind, .at = *to, .flags = MLEAK_IO_REPLACE};
    mleak_io_code code = writer_kind.open(target, error);
    if (!copy_string(relay.source.at.key, sizeof from->key, key) ||
        !copy_string(target->at.key, sizeof to->key, new_key))
        code = io_fail_system(error, to->path, ENAMETOOLONG);
    if (code == MLEAK_IO_OK)
        code = read_whole(&relay.source, &version, pass_on, error);
    if (code == MLEAK_IO_OK)
        code = writer_kind.commit(target, &version, error);
    writer_kind.release(target, false);
    free(target);
    return code;
}

struct copying {
    struct call call;
    struct text key;
    bool is_declined;
};

/* Google answers 413 when a copy to another location or storage class would take too long. */
static enum outcome check_copy(struct request *request, struct mleak_io_error *error)
{
    struct copying *copying = (struct copying *)request;
    copying->is_declined = request->reply.status == 413;
    return copying->is_declined ? OUTCOME_DONE : call_check_reply(request, error);
}

static void init_copy(struct call *call, const struct location *from, const struct page_entry *object,
                      const struct location *to, const char *new_key)
{
    call_init(call, to, new_key, "PUT");
    /* A directory's marker is made anew, because not every server can copy one. */
    if (object->size == 0 && new_key[strlen(new_key) - 1] == '/')
        return;
    call->source.at = from;
    call->source.key = object->key;
    call->answer_path = "CopyObjectResult/ETag";
    call->request.check_reply = check_copy;
    call->request.processing_ms =
        providers[to->provider].copy_allowance_ms + processing_time_for(object->size);
}

mleak_io_code objects_copy(const struct location *from, const struct page_entry *objects, size_t count,
                           size_t old_prefix_length, const struct location *to, const char *new_prefix,
                           struct mleak_io_error *error)
{
    if (count == 0)
        return MLEAK_IO_OK;
    struct copying *copies = calloc(count, sizeof *copies);
    if (!copies)
        return io_fail_memory(error, to->path);
    struct request *first = NULL, **last = &first;
    mleak_io_code code = MLEAK_IO_OK;
    for (size_t i = 0; i < count && code == MLEAK_IO_OK; i++) {
        struct text *key = &copies[i].key;
        text_format(key, "%s%s", new_prefix, objects[i].key + old_prefix_length);
        if (key->failed) {
            code = io_fail_memory(error, to->path);
        } else if (objects[i].size > providers[to->provider].largest_copy) {
            code = copy_in_parts(from, objects[i].key, to, key->data, error);
        } else if (key->length) {
            init_copy(&copies[i].call, from, &objects[i], to, key->data);
            *last = &copies[i].call.request;
            last = &(*last)->next;
        }
    }
    if (code == MLEAK_IO_OK)
        code = requests_run(first, error);
    for (size_t i = 0; i < count && code == MLEAK_IO_OK; i++)
        if (copies[i].is_declined)
            code = copy_through_here(from, objects[i].key, to, copies[i].key.data, error);
    for (size_t i = 0; i < count; i++)
        text_free(&copies[i].key);
    free(copies);
    return code;
}
