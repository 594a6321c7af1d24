/*
 * An object counts as removed only once a reply says so by name. Each of the others then gets a request of
 * its own, with the usual retries and messages. That one rule covers a key that the store failed on, a key
 * that XML cannot carry, and a server that takes no batches.
 */
#include "io/remote/store/removal.h"

#include "io/remote/base/xml.h"
#include "io/remote/store/batch.h"
#include "io/remote/store/call.h"

#include <stdlib.h>
#include <string.h>

enum { SLOWEST_REMOVAL_MS = 30 };

struct batch {
    struct call call;
    struct text body;
    struct page_entry objects[REMOVAL_BATCH]; /* sorted, with borrowed keys */
    bool is_gone[REMOVAL_BATCH];
    size_t count;
    /* Of the reply's element that is open. */
    const struct page_entry *named;
    bool was_missing;
};

static int by_key(const void *a, const void *b)
{
    return strcmp(((const struct page_entry *)a)->key, ((const struct page_entry *)b)->key);
}

/* A parser turns CR into LF, and servers trim a key's ends, either of which would name another object. */
static bool survives_xml(const char *key)
{
    for (const char *each = key; *each; each++)
        if ((unsigned char)*each < ' ')
            return false;
    return *key && *key != '/' && *key != ' ' && key[strlen(key) - 1] != ' ';
}

static bool note_element(void *context, const char *path, const char *value)
{
    struct batch *batch = context;
    bool is_error = strcmp(path, "DeleteResult/Error") == 0;
    if (strcmp(path, "DeleteResult/Deleted/Key") == 0 || strcmp(path, "DeleteResult/Error/Key") == 0) {
        batch->named = bsearch(&(struct page_entry){.key = (char *)value}, batch->objects, batch->count,
                               sizeof *batch->objects, by_key);
    } else if (strcmp(path, "DeleteResult/Error/Code") == 0) {
        batch->was_missing = strcmp(value, "NoSuchKey") == 0;
    } else if (is_error || strcmp(path, "DeleteResult/Deleted") == 0) {
        if (batch->named && (!is_error || batch->was_missing))
            batch->is_gone[batch->named - batch->objects] = true;
        batch->named = NULL;
        batch->was_missing = false;
    }
    return true;
}

static enum outcome check_reply(struct request *request, struct mleak_io_error *error)
{
    struct batch *batch = (struct batch *)request;
    enum outcome outcome = call_check_reply(request, error);
    if (outcome == OUTCOME_DONE)
        xml_read(&request->reply.body, note_element, batch);
    return outcome == OUTCOME_FAILED ? OUTCOME_DONE : outcome;
}

/* False if no request is needed, or none can be made. */
static bool init_batch(struct batch *batch, const struct location *at, const struct page_entry *objects,
                       size_t count)
{
    memcpy(batch->objects, objects, count * sizeof *objects);
    qsort(batch->objects, count, sizeof *objects, by_key);
    size_t listed = 0;
    text_add(&batch->body, "<Delete>");
    for (size_t i = 0; i < count; i++) {
        if (batch->count && by_key(&batch->objects[i], &batch->objects[batch->count - 1]) == 0)
            continue;
        const char *key = (batch->objects[batch->count++] = batch->objects[i]).key;
        if (!survives_xml(key))
            continue;
        text_add(&batch->body, "<Object><Key>");
        xml_add_escaped(&batch->body, key);
        text_add(&batch->body, "</Key></Object>");
        listed++;
    }
    text_add(&batch->body, "</Delete>");
    call_init(&batch->call, at, "", "POST");
    batch->call.query = "delete=";
    batch->call.needs_md5 = true;
    struct request *request = &batch->call.request;
    request->payload = (struct payload){.data = batch->body.data, .length = batch->body.length};
    request->processing_ms = (int64_t)listed * SLOWEST_REMOVAL_MS;
    request->check_reply = check_reply;
    return listed > 1 && !batch->body.failed;
}

static mleak_io_code remove_the_rest(struct batch *batch, struct mleak_io_error *error)
{
    size_t left = 0;
    for (size_t i = 0; i < batch->count; i++)
        if (!batch->is_gone[i])
            batch->objects[left++] = batch->objects[i];
    return objects_remove(batch->call.at, batch->objects, left, error);
}

mleak_io_code objects_remove_in_batches(const struct location *at, const struct page_entry *objects,
                                        size_t count, struct mleak_io_error *error)
{
    if (count == 0)
        return MLEAK_IO_OK;
    size_t batch_count = (count - 1) / REMOVAL_BATCH + 1;
    struct batch *batches = calloc(batch_count, sizeof *batches);
    if (!batches)
        return io_fail_memory(error, at->path);
    struct request *first = NULL;
    for (size_t i = batch_count; i--;) {
        size_t start = i * REMOVAL_BATCH;
        if (init_batch(&batches[i], at, objects + start, at_most(count - start, REMOVAL_BATCH))) {
            batches[i].call.request.next = first;
            first = &batches[i].call.request;
        }
    }
    mleak_io_code code = requests_run(first, error);
    for (size_t i = 0; i < batch_count; i++) {
        text_free(&batches[i].body);
        if (code == MLEAK_IO_OK)
            code = remove_the_rest(&batches[i], error);
    }
    free(batches);
    return code;
}
