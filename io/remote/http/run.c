/* Runs requests side by side, each in a slot. */
#include "io/remote/http/run.h"

#include "io/remote/base/budget.h"
#include "io/remote/base/clock.h"
#include "io/remote/base/locks.h"
#include "io/remote/base/pipe_signal.h"
#include "io/remote/http/paused.h"

enum {
    INTERRUPT_EVERY_MS = 100,
    LARGE_PAYLOAD = 1 << 20,
    DRAIN_MS = 3000,
    DRAIN_WHEN_INTERRUPTED_MS = 300,
};

mleak_io_code run_end_attempt(struct run *run, struct slot *slot, enum outcome outcome)
{
    attempt_stop(&slot->attempt, run->session);
    if (outcome == OUTCOME_DONE || (outcome == OUTCOME_RETRY_LATER && slot->attempt.request->has_all))
        *slot = (struct slot){0};
    else if (outcome == OUTCOME_FAILED ||
             (outcome == OUTCOME_RETRY_LATER && !schedule_retry(slot, &run->error)))
        return run->error.code;
    return MLEAK_IO_OK;
}

static mleak_io_code end_stalled_attempt(struct run *run, struct slot *slot)
{
    const struct request *request = slot->attempt.request;
    io_describe(&run->error, MLEAK_IO_DEADLINE_EXCEEDED, request->path, "%s%sthe server does not answer",
                request->purpose ? request->purpose : "", request->purpose ? ": " : "");
    slot->stalls = request->made_progress ? 0 : slot->stalls + 1;
    return run_end_attempt(run, slot, OUTCOME_RETRY_LATER);
}

static mleak_io_code start_attempts(struct run *run)
{
    for (int i = 0; i < run->slot_count; i++) {
        struct slot *slot = &run->slots[i];
        if (!slot->attempt.request && run->waiting) {
            slot->attempt.request = run->waiting;
            run->waiting = run->waiting->next;
        }
        /* At every turn, since another thread's read may pause while this one waits. */
        if (slot->attempt.request)
            paused_disconnect_conflicting(slot->attempt.request);
        if (!slot->attempt.request || slot->attempt.easy || (slot->resume_at && now_ms() < slot->resume_at))
            continue;
        /* Hashing a large payload takes a while, so it waits until the other slots have nothing to send. */
        if (slot->attempt.request->payload.length >= LARGE_PAYLOAD) {
            if (run->session->had_work)
                continue;
            run->session->had_work = true;
        }
        int64_t began = now_ms();
        IO_TRY(attempt_start(&slot->attempt, run->session, i, &run->error));
        /* Hashing, or getting a token, held up the other slots. That silence was not the server's. */
        for (int other = 0; other < run->slot_count; other++)
            if (other != i)
                run->slots[other].attempt.active_at += slot->attempt.active_at - began;
    }
    return MLEAK_IO_OK;
}

static struct slot *next_finished(struct run *run, CURLcode *result)
{
    int left;
    CURLMsg *message = lib.curl_multi_info_read(run->session->multi, &left);
    if (!message)
        return NULL;
    struct slot *slot = run->slots;
    while (slot->attempt.easy != message->easy_handle)
        slot++;
    *result = message->data.result;
    return slot;
}

static mleak_io_code end_attempts(struct run *run)
{
    CURLcode result;
    for (struct slot *slot; (slot = next_finished(run, &result));)
        IO_TRY(run_end_attempt(run, slot, attempt_outcome(&slot->attempt, result, &run->error)));
    int64_t now = now_ms();
    for (struct slot *slot = run->slots; slot < run->slots + run->slot_count; slot++)
        if (slot->attempt.easy && now >= stalled_at(slot))
            IO_TRY(end_stalled_attempt(run, slot));
    return MLEAK_IO_OK;
}

/* How long nothing needs doing, or -1 when all is done. */
static int time_to_wait(const struct run *run)
{
    int64_t now = now_ms(), until = now + INTERRUPT_EVERY_MS;
    bool busy = false;
    for (const struct slot *slot = run->slots; slot < run->slots + run->slot_count; slot++) {
        if (slot->attempt.request)
            until = lesser(until, slot->attempt.easy ? stalled_at(slot) : slot->resume_at);
        busy |= slot->attempt.request != NULL;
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
    for (int i = 0; i < run->slot_count; i++)
        run->slots[i].attempt.active_at += checked_at - began;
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
        run->session->due = first->due;
        bool signalled = !session_advance(run->session, wait);
        IO_TRY(end_attempts(run));
        /* Work that is finished is not reported as interrupted. */
        if (!first->is_cleanup && (run->waiting || time_to_wait(run) >= 0))
            IO_TRY(check_interrupt(run, first->path, signalled));
    }
    return MLEAK_IO_OK;
}

/* The server acts on a request that it has in full, and a part that landed after its upload's abort would
 * stay. */
static void drain_uploads(struct run *run, int64_t longest_ms)
{
    for (int64_t until = now_ms() + longest_ms;; session_advance(run->session, INTERRUPT_EVERY_MS)) {
        for (struct slot *slot; !run->session->inherited && (slot = next_finished(run, &(CURLcode){0}));)
            attempt_stop(&slot->attempt, run->session);
        bool waits = false, may_wait = now_ms() < until && !run->session->inherited;
        for (struct slot *slot = run->slots; slot < run->slots + run->slot_count; slot++) {
            struct attempt *attempt = &slot->attempt;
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
    run->slot_count = 1;
    for (struct request *more = first->next; more && run->slot_count < SLOTS; more = more->next)
        run->slot_count += budget_take(SLOT_MEMORY);
    mleak_io_code code = run_drive(run, first);
    if (code != MLEAK_IO_OK)
        drain_uploads(run, code == MLEAK_IO_CANCELLED ? DRAIN_WHEN_INTERRUPTED_MS
                                                      : lesser(DRAIN_MS, first->retry_policy.stall_ms));
    if (run->slot_count > 1)
        budget_return((size_t)(run->slot_count - 1) * SLOT_MEMORY);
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
