#include "io/remote/store/batch.h"

#include "io/remote/store/call.h"
#include "io/remote/store/upload.h"

#include <stdlib.h>
#include <string.h>

static enum outcome check_removal(struct request *request, struct mleak_io_error *error)
{
    return request->reply.status == 404 ? OUTCOME_DONE : call_check_reply(request, error);
}

mleak_io_code objects_remove(const struct location *at, const struct page_entry *objects, size_t count,
                             struct mleak_io_error *error)
{
    if (count == 0)
        return MLEAK_IO_OK;
    struct call *calls = malloc(count * sizeof *calls);
    if (!calls)
        return io_fail_memory(error, at->path);
    struct request *first = NULL;
    for (size_t i = 0; i < count; i++) {
        /* With no key, the request would be for the bucket itself. */
        if (!objects[i].key[0])
            continue;
        call_init(&calls[i], at, objects[i].key, "DELETE");
        calls[i].request.check_reply = check_removal;
        calls[i].request.next = first;
        first = &calls[i].request;
    }
    mleak_io_code code = requests_run(first, error);
    free(calls);
    return code;
}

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

struct copying {
    struct call call;
    struct text key;
};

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
    call->request.processing_ms = processing_time_for(object->size);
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
    for (size_t i = 0; i < count; i++)
        text_free(&copies[i].key);
    free(copies);
    return code;
}
