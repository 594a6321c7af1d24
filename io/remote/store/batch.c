#include "io/remote/store/batch.h"

#include "io/remote/store/call.h"

#include <stdlib.h>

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
