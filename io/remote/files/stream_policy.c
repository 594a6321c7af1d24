#include "io/remote/files/stream_policy.h"

#include "io/remote/base/clock.h"

enum {
    LONGEST_RANGE = 256 << 20,
    MEASURED_EVERY = 32 << 20,
    LONGEST_SKIP = 4 << 20,     /* reading past this much costs about what a new connection does */
    SLOW_BYTES_PER_MS = 150000, /* a few connections to a distant store do better than this */
};

static void give_up(struct stream_policy *policy)
{
    stream_policy_reset(policy);
    policy->prefers_windows = true;
}

bool stream_policy_seek(struct stream_policy *policy, const struct location *at,
                        const struct version *version, uint64_t offset)
{
    if (policy->stream && !stream_skip_to(policy->stream, version, offset, LONGEST_SKIP))
        give_up(policy);
    if (!policy->stream && !policy->prefers_windows)
        policy->stream = stream_open(at, version, offset, LONGEST_RANGE - offset % STORE_BLOCK);
    return policy->stream;
}

mleak_io_code stream_policy_read(struct stream_policy *policy, char *to, size_t size, size_t *count,
                                 struct mleak_io_error *error)
{
    int64_t began = now_ms();
    mleak_io_code code = stream_read(policy->stream, to, size, count, error);
    policy->waited_ms += now_ms() - began;
    size_t unmeasured = stream_position(policy->stream) - policy->measured;
    if (code != MLEAK_IO_OK || stream_is_finished(policy->stream))
        stream_policy_reset(policy);
    else if (unmeasured >= MEASURED_EVERY && (uint64_t)policy->waited_ms * SLOW_BYTES_PER_MS > unmeasured)
        give_up(policy);
    else if (unmeasured >= MEASURED_EVERY)
        *policy = (struct stream_policy){.stream = policy->stream, .measured = policy->measured + unmeasured};
    return code;
}

void stream_policy_reset(struct stream_policy *policy)
{
    stream_close(policy->stream);
    *policy = (struct stream_policy){0};
}
