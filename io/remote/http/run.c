/* Runs requests side by side, each in a lane. */
#include "io/remote/http/run.h"

#include "io/remote/base/budget.h"
#include "io/remote/base/clock.h"
#include "io/remote/base/locks.h"
#include "io/remote/base/pipe_signal.h"
#include "io/remote/http/paused.h"

enum {
    INTERRUPT_EVERY_MS = 100,
    WIND_DOWN_MS = 3000,
    WIND_DOWN_WHEN_INTERRUPTED_MS = 300,
};

mleak_io_code run_settle(struct run *run, struct lane *lane, enum verdict verdict)
{
    attempt_stop(&lane->attempt, run->session);
    if (verdict == VERDICT_DONE || (verdict == VERDICT_RETRY && lane->attempt.request->has_all))
        *lane = (struct lane){0};
    else if (verdict == VERDICT_FAILED || (verdict == VERDICT_RETRY && !schedule_retry(lane, &run->error)))
        return run->error.code;
    return MLEAK_IO_OK;
}

static mleak_io_code settle_stall(struct run *run, struct lane *lane)
{
    const struct request *request = lane->attempt.request;
    io_describe(&run->error, MLEAK_IO_DEADLINE_EXCEEDED, request->path, "%s%sthe server does not answer",
                request->purpose ? request->purpose : "", request->purpose ? ": " : "");
    lane->stalls = request->advanced ? 0 : lane->stalls + 1;
    return run_settle(run, lane, VERDICT_RETRY);
}

static mleak_io_code start_attempts(struct run *run)
{
    for (int i = 0; i < run->lane_count; i++) {
        struct lane *lane = &run->lanes[i];
        if (!lane->attempt.request && run->waiting) {
            lane->attempt.request = run->waiting;
            run->waiting = run->waiting->next;
        }
        /* At every turn, since another thread's read may pause while this one waits. */
        if (lane->attempt.request)
            paused_disconnect_conflicting(lane->attempt.request);
        if (!lane->attempt.request || lane->attempt.easy || (lane->resume_at && now_ms() < lane->resume_at))
            continue;
        int64_t began = now_ms();
        IO_TRY(attempt_start(&lane->attempt, run->session, i, &run->error));
        /* Hashing, or getting a token, held up the other lanes. That silence was not the server's. */
        for (int other = 0; other < run->lane_count; other++)
            if (other != i)
                run->lanes[other].attempt.active_at += lane->attempt.active_at - began;
    }
    return MLEAK_IO_OK;
}

static struct lane *next_finished(struct run *run, CURLcode *result)
{
    int left;
    CURLMsg *message = lib.curl_multi_info_read(run->session->multi, &left);
    if (!message)
        return NULL;
    struct lane *lane = run->lanes;
    while (lane->attempt.easy != message->easy_handle)
        lane++;
    *result = message->data.result;
    return lane;
}

static mleak_io_code settle_attempts(struct run *run)
{
    CURLcode result;
    for (struct lane *lane; (lane = next_finished(run, &result));)
        IO_TRY(run_settle(run, lane, attempt_judge(&lane->attempt, result, &run->error)));
    int64_t now = now_ms();
    for (struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++)
        if (lane->attempt.easy && now >= stalled_at(lane))
            IO_TRY(settle_stall(run, lane));
    return MLEAK_IO_OK;
}

/* How long nothing needs doing, or -1 when all is done. */
static int time_to_wait(const struct run *run)
{
    int64_t now = now_ms(), until = now + INTERRUPT_EVERY_MS;
    bool busy = false;
    for (const struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
        if (lane->attempt.request)
            until = lesser(until, lane->attempt.easy ? stalled_at(lane) : lane->resume_at);
        busy |= lane->attempt.request != NULL;
    }
    if (!busy)
        return -1;
    return until > now ? (int)(until - now) : 0;
}

static mleak_io_code check_interrupt(struct run *run, const char *path, bool signalled)
{
    /* It outlasts a run, because a long listing or read is many short ones. */
    static _Thread_local int64_t checked_at;
    int64_t began = now_ms();
    if (!signalled && began - checked_at < INTERRUPT_EVERY_MS)
        return MLEAK_IO_OK;
    unsigned entered = libraries_pause();
    mleak_io_code code = io_check_interrupt(path, &run->error);
    libraries_resume(entered);
    checked_at = now_ms();
    for (int i = 0; i < run->lane_count; i++)
        run->lanes[i].attempt.active_at += checked_at - began;
    if (code == MLEAK_IO_OK && run->session->inherited)
        return io_fail(&run->error, MLEAK_IO_ABORTED, path, "a signal handler forked during the request");
    return code;
}

mleak_io_code run_drive(struct run *run, const struct request *first)
{
    while (!first->is_full) {
        IO_TRY(start_attempts(run));
        int wait = time_to_wait(run);
        if (wait < 0)
            return MLEAK_IO_OK;
        bool signalled = !session_advance(run->session, wait);
        IO_TRY(settle_attempts(run));
        /* Work that is finished is not reported as interrupted. */
        if (!first->cleans_up && (run->waiting || time_to_wait(run) >= 0))
            IO_TRY(check_interrupt(run, first->path, signalled));
    }
    return MLEAK_IO_OK;
}

/* The server acts on a request that it has in full, and a part that landed after its upload's abort would
 * stay. */
static void wind_down(struct run *run, int64_t longest_ms)
{
    for (int64_t until = now_ms() + longest_ms;; session_advance(run->session, INTERRUPT_EVERY_MS)) {
        for (struct lane *lane; !run->session->inherited && (lane = next_finished(run, &(CURLcode){0}));)
            attempt_stop(&lane->attempt, run->session);
        bool waits = false, may_wait = now_ms() < until && !run->session->inherited;
        for (struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++) {
            struct attempt *attempt = &lane->attempt;
            if (may_wait && attempt->easy && attempt->sent &&
                attempt->sent == attempt->request->payload.length)
                waits = true;
            else if (attempt->request)
                attempt_stop(attempt, run->session);
        }
        if (!waits)
            return;
    }
}

static mleak_io_code run_in_session(struct run *run, struct request *first)
{
    run->session = session_take();
    if (!run->session)
        return io_fail_memory(&run->error, first->path);
    run->lane_count = 1;
    for (struct request *more = first->next; more && run->lane_count < LANES; more = more->next)
        run->lane_count += budget_take(LANE_MEMORY);
    mleak_io_code code = run_drive(run, first);
    if (code != MLEAK_IO_OK)
        wind_down(run, code == MLEAK_IO_CANCELLED ? WIND_DOWN_WHEN_INTERRUPTED_MS
                                                  : lesser(WIND_DOWN_MS, first->patience.stall_ms));
    if (run->lane_count > 1)
        budget_return((size_t)(run->lane_count - 1) * LANE_MEMORY);
    session_return(run->session);
    return code;
}

mleak_io_code requests_run(struct request *first, struct mleak_io_error *error)
{
    if (!first)
        return MLEAK_IO_OK;
    struct run run = {.waiting = first};
    sigset_t signals;
    pipe_signal_block(&signals);
    libraries_enter();
    mleak_io_code code = run_in_session(&run, first);
    libraries_leave();
    pipe_signal_restore(&signals);
    if (code != MLEAK_IO_OK && error)
        *error = run.error;
    return code;
}
