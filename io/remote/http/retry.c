#include "io/remote/http/retry.h"

#include "io/remote/base/clock.h"

#include <stdio.h>
#include <string.h>
#include <sys/random.h>

enum { FIRST_PAUSE_MS = 50, LONGEST_PAUSE_MS = 8000 };

static int64_t give_up_at(const struct slot *slot)
{
    const struct request *request = slot->attempt.request;
    int64_t since =
        slot->failing_since && !request->made_progress ? slot->failing_since : slot->attempt.active_at;
    return since + request->retry_policy.give_up_ms + request->processing_ms;
}

/* The allowance doubles with each stall, so that a server which is merely slow gets through in the end. */
int64_t stalled_at(const struct slot *slot)
{
    const struct request *request = slot->attempt.request;
    int64_t allowed = (request->retry_policy.stall_ms + request->processing_ms) << lesser(slot->stalls, 16);
    int64_t least = lesser(request->retry_policy.stall_ms, 1000), active_at = slot->attempt.active_at;
    int64_t at = lesser(active_at + allowed, give_up_at(slot));
    return at > active_at + least ? at : active_at + least;
}

/* Random, from the kernel, so that forked workers do not come back in step. */
static int64_t backoff_after(unsigned failures)
{
    int64_t longest = lesser((int64_t)FIRST_PAUSE_MS << lesser(failures - 1, 16), LONGEST_PAUSE_MS);
    uint32_t random;
    if (getrandom(&random, sizeof random, GRND_NONBLOCK) != sizeof random)
        random = (uint32_t)now_ms();
    return longest / 4 + random % (longest - longest / 4);
}

bool schedule_retry(struct slot *slot, struct mleak_io_error *error)
{
    struct request *request = slot->attempt.request;
    if (request->made_progress)
        slot->failing_since = slot->failures_in_a_row = 0;
    request->made_progress = false;
    if (!slot->failing_since)
        slot->failing_since = slot->attempt.active_at;

    int64_t now = now_ms(), pause = backoff_after(++slot->failures_in_a_row);
    if (pause < request->reply.retry_after_ms)
        pause = request->reply.retry_after_ms;
    slot->resume_at = now + pause;
    if (slot->resume_at < give_up_at(slot))
        return true;
    size_t used = strlen(error->message);
    int64_t tenths = (now - slot->failing_since + 50) / 100;
    snprintf(error->message + used, sizeof error->message - used, " (gave up after %u attempt%s in %d.%d s)",
             slot->failures_in_a_row, slot->failures_in_a_row == 1 ? "" : "s", (int)(tenths / 10),
             (int)(tenths % 10));
    return false;
}
