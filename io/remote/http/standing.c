#include "io/remote/http/standing.h"

#include "io/remote/base/budget.h"
#include "io/remote/base/clock.h"
#include "io/remote/base/locks.h"
#include "io/remote/base/pipe_signal.h"
#include "io/remote/http/paused.h"
#include "io/remote/http/run.h"

#include <stdatomic.h>
#include <stdlib.h>

/* Each holds a socket, and memory that cannot be evicted. */
enum { MOST_STANDING = 16, SHARE_OF_BUDGET = 8 };

struct standing {
    struct run run;
    struct request *request;
    struct paused paused; /* listed whenever no call is running the request */
};

static atomic_uint open_count;

static bool take_room(void)
{
    unsigned others = open_count++;
    if (others < MOST_STANDING && others < budget_limit() / SHARE_OF_BUDGET / LANE_MEMORY &&
        budget_take(LANE_MEMORY))
        return true;
    open_count--;
    return false;
}

static void return_room(void)
{
    budget_return(LANE_MEMORY);
    open_count--;
}

struct standing *standing_open(struct request *request)
{
    libraries_enter();
    bool has_room = take_room();
    struct standing *standing = has_room ? calloc(1, sizeof *standing) : NULL;
    if (standing) {
        struct run *run = &standing->run;
        standing->request = run->waiting = request;
        run->lane_count = 1;
        standing->paused =
            (struct paused){.request = request, .attempt = &run->lanes->attempt, .session = &run->session};
        paused_add(&standing->paused);
    } else if (has_room) {
        return_room();
    }
    libraries_leave();
    return standing;
}

void standing_close(struct standing *standing)
{
    libraries_enter();
    paused_remove(&standing->paused);
    paused_disconnect(&standing->paused);
    return_room();
    libraries_leave();
    free(standing);
}

static mleak_io_code go_on(struct standing *standing)
{
    struct run *run = &standing->run;
    struct lane *lane = run->lanes;
    if (run->session && run->session->inherited)
        paused_disconnect(&standing->paused);
    if (!run->session && !(run->session = session_take()))
        return io_fail_memory(&run->error, standing->request->path);
    run->session->streams = true;
    /* The time at rest was not the server's silence. */
    lane->attempt.active_at = now_ms();
    lane->failing_since = lane->failures_in_a_row = lane->stalls = 0;
    standing->request->is_full = false;
    CURLcode result = attempt_resume(&lane->attempt);
    if (result != CURLE_OK)
        IO_TRY(run_settle(run, lane, attempt_judge(&lane->attempt, result, &run->error)));
    return run_drive(run, standing->request);
}

mleak_io_code standing_continue(struct standing *standing, struct mleak_io_error *error)
{
    sigset_t signals;
    pipe_signal_block(&signals);
    libraries_enter();
    paused_remove(&standing->paused);
    mleak_io_code code = go_on(standing);
    if (code != MLEAK_IO_OK && error)
        *error = standing->run.error;
    paused_add(&standing->paused);
    libraries_leave();
    pipe_signal_restore(&signals);
    return code;
}
