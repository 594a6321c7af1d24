#include "io/remote/files/stream_policy.h"

#include "io/remote/base/clock.h"
#include "io/remote/base/locks.h"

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

mleak_io_code stream_policy_read(struct stream_policy *policy, struct version *version, char *to, size_t size,
                                 size_t *count, struct mleak_io_error *error)
{
    int64_t began = now_ms();
    mleak_io_code code = stream_read(policy->stream, to, size, count, error);
    *version = *stream_version(policy->stream);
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

/* The state lock covers it. It has no bucket unless the object was read through. */
static struct location last_read_through;

void stream_policy_remember(const struct location *at, bool was_read_through)
{
    if (!was_read_through && !stream_policy_expects_reading_through(at))
        return;
    state_lock();
    last_read_through = was_read_through ? *at : (struct location){0};
    last_read_through.path = NULL;
    state_unlock();
}

bool stream_policy_expects_reading_through(const struct location *at)
{
    const char *slash = strrchr(at->key, '/');
    size_t length = slash ? (size_t)(slash + 1 - at->key) : 0;
    state_lock();
    bool is_beside = same_bucket(&last_read_through, at) &&
                     strncmp(last_read_through.key, at->key, length) == 0 &&
                     !strchr(last_read_through.key + length, '/');
    state_unlock();
    return is_beside;
}
