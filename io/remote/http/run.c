/* Runs requests in lanes, and decides when to try again and when to give up. */
#include "io/remote/base/budget.h"
#include "io/remote/base/locks.h"
#include "io/remote/http/attempt.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>

enum {
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 8000,
    INTERRUPT_EVERY_MS = 100,
    LANE_MEMORY = 256 << 10, /* libcurl's and OpenSSL's buffers for one transfer */
};

struct lane {
    struct attempt attempt; /* the lane is free if this has no request */
    int64_t resume_at;
    int64_t failing_since; /* or 0 */
    unsigned failures_in_a_row, stalls;
};

struct run {
    struct session *session;
    struct request *waiting;
    struct lane lanes[LANES];
    int lane_count;
    struct mleak_io_error error;
};

static int64_t lesser(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static int64_t give_up_at(const struct lane *lane)
{
    const struct request *request = lane->attempt.request;
    int64_t since = lane->failing_since && !request->advanced ? lane->failing_since : lane->attempt.active_at;
    return since + request->patience.give_up_ms + request->thinking_ms;
}

/* The allowance doubles with each stall, so that a server which is merely slow gets through in the end. */
static int64_t stalled_at(const struct lane *lane)
{
    const struct request *request = lane->attempt.request;
    int64_t allowed = (request->patience.stall_ms + request->thinking_ms) << lesser(lane->stalls, 16);
    int64_t least = lesser(request->patience.stall_ms, 1000), active_at = lane->attempt.active_at;
    int64_t at = lesser(active_at + allowed, give_up_at(lane));
    return at > active_at + least ? at : active_at + least;
}

/* Random, from the kernel, so that forked workers do not come back in step. */
static int64_t pause_after(unsigned failures)
{
    int64_t longest = lesser((int64_t)FIRST_PAUSE_MS << lesser(failures - 1, 16), LONGEST_PAUSE_MS);
    uint32_t random;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = (uint32_t)now_ms();
    return longest / 4 + random % (longest - longest / 4);
}

static bool schedule_retry(struct lane *lane, struct mleak_io_error *error)
{
    struct request *request = lane->attempt.request;
    if (request->advanced)
        lane->failing_since = lane->failures_in_a_row = 0;
    request->advanced = false;
    if (!lane->failing_since)
        lane->failing_since = lane->attempt.active_at;

    int64_t now = now_ms(), pause = pause_after(++lane->failures_in_a_row);
    if (pause < request->reply.retry_after_ms)
        pause = request->reply.retry_after_ms;
    lane->resume_at = now + pause;
    if (lane->resume_at < give_up_at(lane))
        return true;
    size_t used = strlen(error->message);
    int64_t tenths = (now - lane->failing_since + 50) / 100;
    snprintf(error->message + used, sizeof error->message - used, " (gave up after %u attempt%s in %d.%d s)",
             lane->failures_in_a_row, lane->failures_in_a_row == 1 ? "" : "s", (int)(tenths / 10),
             (int)(tenths % 10));
    return false;
}

static mleak_io_code settle(struct run *run, struct lane *lane, enum verdict verdict)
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
    return settle(run, lane, VERDICT_RETRY);
}

static mleak_io_code start_attempts(struct run *run)
{
    for (int i = 0; i < run->lane_count; i++) {
        struct lane *lane = &run->lanes[i];
        if (!lane->attempt.request && run->waiting) {
            lane->attempt.request = run->waiting;
            run->waiting = run->waiting->next;
        }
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

static mleak_io_code settle_attempts(struct run *run)
{
    int left;
    for (CURLMsg *message; (message = lib.curl_multi_info_read(run->session->multi, &left));) {
        struct lane *lane = run->lanes;
        while (lane->attempt.easy != message->easy_handle)
            lane++;
        IO_TRY(settle(run, lane, attempt_judge(&lane->attempt, message->data.result, &run->error)));
    }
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

static mleak_io_code drive(struct run *run, const struct request *first)
{
    for (;;) {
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
}

static mleak_io_code run_in_session(struct run *run, struct request *first)
{
    run->session = session_take();
    if (!run->session)
        return io_fail_memory(&run->error, first->path);
    run->lane_count = 1;
    for (struct request *more = first->next; more && run->lane_count < LANES; more = more->next)
        run->lane_count += budget_take(LANE_MEMORY);
    mleak_io_code code = drive(run, first);
    for (struct lane *lane = run->lanes; lane < run->lanes + run->lane_count; lane++)
        if (lane->attempt.request)
            attempt_stop(&lane->attempt, run->session);
    if (run->lane_count > 1)
        budget_return((size_t)(run->lane_count - 1) * LANE_MEMORY);
    session_return(run->session);
    return code;
}

mleak_io_code requests_run(struct request *first, struct mleak_io_error *error)
{
    if (!first)
        return MLEAK_IO_OK;
    /* Under older libcurls, OpenSSL raises SIGPIPE when it writes to a connection that was dropped. */
    sigset_t pipe_signal, before;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, &before);

    struct run run = {.waiting = first};
    libraries_enter();
    mleak_io_code code = run_in_session(&run, first);
    libraries_leave();

    if (!sigismember(&before, SIGPIPE)) {
        sigtimedwait(&pipe_signal, NULL, &(struct timespec){0});
        pthread_sigmask(SIG_UNBLOCK, &pipe_signal, NULL);
    }
    if (code != MLEAK_IO_OK && error)
        *error = run.error;
    return code;
}
