#include "io/remote/http/streaming.h"

#include "io/remote/base/budget.h"
#include "io/remote/base/clock.h"
#include "io/remote/base/locks.h"
#include "io/remote/base/pipe_signal.h"
#include "io/remote/http/paused.h"
#include "io/remote/http/run.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Each holds a socket, and memory that cannot be evicted. */
enum { MOST_OPEN = 16, SHARE_OF_BUDGET = 8 };

struct streaming_request {
    struct run run;
    struct request *request;
    struct paused paused; /* listed whenever no call is running the request */
};

static atomic_uint open_count;

static bool take_room(void)
{
    unsigned others = open_count++;
    if (others < MOST_OPEN && others < budget_limit() / SHARE_OF_BUDGET / SLOT_MEMORY &&
        budget_take(SLOT_MEMORY))
        return true;
    open_count--;
    return false;
}

static void return_room(void)
{
    budget_return(SLOT_MEMORY);
    open_count--;
}

struct streaming_request *streaming_open(struct request *request)
{
    libraries_enter();
    bool has_room = take_room();
    struct streaming_request *streaming = has_room ? calloc(1, sizeof *streaming) : NULL;
    if (streaming) {
        struct run *run = &streaming->run;
        streaming->request = run->waiting = request;
        run->slot_count = 1;
        streaming->paused =
            (struct paused){.request = request, .attempt = &run->slots->attempt, .session = &run->session};
        paused_add(&streaming->paused);
    } else if (has_room) {
        return_room();
    }
    libraries_leave();
    return streaming;
}

void streaming_close(struct streaming_request *streaming)
{
    libraries_enter();
    paused_remove(&streaming->paused);
    paused_disconnect(&streaming->paused);
    return_room();
    libraries_leave();
    free(streaming);
}

static mleak_io_code resume(struct streaming_request *streaming)
{
    struct run *run = &streaming->run;
    struct slot *slot = run->slots;
    if (run->session && run->session->inherited)
        paused_disconnect(&streaming->paused);
    if (!run->session && !(run->session = session_take()))
        return io_fail_memory(&run->error, streaming->request->path);
    run->session->streams = true;
    /* The time between calls was not the server's silence. */
    slot->attempt.active_at = now_ms();
    slot->failing_since = slot->failures_in_a_row = slot->stalls = 0;
    streaming->request->is_full = false;
    CURLcode result = attempt_resume(&slot->attempt);
    if (result != CURLE_OK)
        IO_TRY(run_end_attempt(run, slot, attempt_outcome(&slot->attempt, result, &run->error)));
    return run_drive(run, streaming->request);
}

mleak_io_code streaming_resume(struct streaming_request *streaming, struct mleak_io_error *error)
{
    sigset_t signals;
    pipe_signal_block(&signals);
    libraries_enter();
    paused_remove(&streaming->paused);
    mleak_io_code code = resume(streaming);
    if (code != MLEAK_IO_OK && error)
        *error = streaming->run.error;
    paused_add(&streaming->paused);
    libraries_leave();
    pipe_signal_restore(&signals);
    return code;
}
