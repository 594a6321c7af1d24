#include "io/remote/files/flow.h"

#include "io/remote/base/clock.h"

enum {
    LONGEST_RANGE = 256 << 20,
    JUDGED_EVERY = 32 << 20,
    LONGEST_SKIP = 4 << 20,     /* reading past this much costs about what a new connection does */
    SLOW_BYTES_PER_MS = 150000, /* a few connections to a distant store do better than this */
};

static void give_up(struct flow *flow)
{
    flow_stop(flow);
    flow->prefers_windows = true;
}

bool flow_reach(struct flow *flow, const struct location *at, const struct version *version, uint64_t offset)
{
    if (flow->stream && !stream_skip_to(flow->stream, version, offset, LONGEST_SKIP))
        give_up(flow);
    if (!flow->stream && !flow->prefers_windows)
        flow->stream = stream_open(at, version, offset, LONGEST_RANGE - offset % STORE_BLOCK);
    return flow->stream;
}

mleak_io_code flow_read(struct flow *flow, char *to, size_t size, size_t *count, struct mleak_io_error *error)
{
    int64_t began = now_ms();
    mleak_io_code code = stream_read(flow->stream, to, size, count, error);
    flow->waited_ms += now_ms() - began;
    size_t unjudged = stream_progress(flow->stream) - flow->judged;
    if (code != MLEAK_IO_OK || stream_is_spent(flow->stream))
        flow_stop(flow);
    else if (unjudged >= JUDGED_EVERY && (uint64_t)flow->waited_ms * SLOW_BYTES_PER_MS > unjudged)
        give_up(flow);
    else if (unjudged >= JUDGED_EVERY)
        *flow = (struct flow){.stream = flow->stream, .judged = flow->judged + unjudged};
    return code;
}

void flow_stop(struct flow *flow)
{
    stream_close(flow->stream);
    *flow = (struct flow){0};
}
