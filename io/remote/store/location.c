#include "io/remote/store/location.h"

#include "io/base/path.h"
#include "io/remote/base/budget.h"
#include "io/remote/base/libraries.h"
#include "io/remote/base/locks.h"
#include "io/remote/http/forks.h"

#include <string.h>

enum { REMEMBERED_BUCKETS = 32 };

static mleak_io_code start(struct location *at, struct mleak_io_error *error)
{
    guard_forks();
    libraries_enter();
    const char *problem = load_libraries();
    libraries_leave();
    if (problem)
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, at->path, "%s", problem);
    struct settings settings;
    IO_TRY(read_settings(&settings, at->path, error));
    budget_set(settings.memory);
    at->retry_policy = settings.retry_policy;
    return MLEAK_IO_OK;
}

mleak_io_code locate(const char *path, struct location *at, struct mleak_io_error *error)
{
    *at = (struct location){.path = path};
    size_t scheme = strcspn(path, ":");
    if (!provider_of(path, scheme, &at->provider))
        return io_fail(error, MLEAK_IO_UNIMPLEMENTED, path, "no object store has this scheme");
    const char *bucket = path + scheme_length(path);
    size_t bucket_length = strcspn(bucket, "/");
    if (bucket_length < sizeof at->bucket)
        memcpy(at->bucket, bucket, bucket_length);
    /* It may become part of a host name. */
    if (!consists_of(at->bucket, "-._") || at->bucket[0] == '.')
        return io_fail(error, MLEAK_IO_INVALID_ARGUMENT, path,
                       "the path must start with a bucket's name, of letters, digits, '-', '.' and '_'");

    const char *key = bucket + bucket_length + (bucket[bucket_length] == '/');
    size_t length = strlen(key);
    at->names_directory = length == 0 || key[length - 1] == '/';
    while (length && key[length - 1] == '/')
        length--;
    if (length > LONGEST_KEY)
        return io_fail_system(error, path, ENAMETOOLONG);
    memcpy(at->key, key, length);
    return start(at, error);
}

struct prefix prefix_of(const struct location *at)
{
    struct prefix prefix;
    stpcpy(stpcpy(prefix.text, at->key), at->key[0] ? "/" : "");
    return prefix;
}

bool same_bucket(const struct location *a, const struct location *b)
{
    return a->provider == b->provider && strcmp(a->bucket, b->bucket) == 0;
}

void add_url(struct text *url, const struct location *at, const char *key, const char *endpoint,
             const char *region, bool uses_fips, size_t *host_start, size_t *path_start)
{
    bool in_host = false;
    if (*endpoint)
        text_add(url, endpoint);
    else
        in_host = providers[at->provider].add_origin(url, at->bucket, region, uses_fips);
    const char *start = text_string(url), *scheme_end = strstr(start, "://");
    *host_start = scheme_end ? (size_t)(scheme_end + 3 - start) : 0;
    *path_start = *host_start + strcspn(start + *host_start, "/");
    if (!in_host)
        text_format(url, "/%s", at->bucket);
    if (in_host || *key)
        text_add(url, "/");
    text_add_encoded(url, key, "/");
}

/* Covered by the state lock. The oldest is overwritten, which costs its bucket one more request. */
static struct known_bucket {
    enum provider provider;
    char name[BUCKET_SIZE], region[REGION_SIZE];
    bool needs_md5;
} buckets[REMEMBERED_BUCKETS];
static size_t buckets_added;

static struct known_bucket *find_bucket(const struct location *at)
{
    for (size_t i = 0; i < REMEMBERED_BUCKETS && i < buckets_added; i++)
        if (buckets[i].provider == at->provider && strcmp(buckets[i].name, at->bucket) == 0)
            return &buckets[i];
    return NULL;
}

static struct known_bucket *find_or_add_bucket(const struct location *at)
{
    struct known_bucket *known = find_bucket(at);
    if (!known) {
        known = &buckets[buckets_added++ % REMEMBERED_BUCKETS];
        *known = (struct known_bucket){.provider = at->provider};
        copy_string(known->name, sizeof known->name, at->bucket);
    }
    return known;
}

void region_recall(const struct location *at, char region[REGION_SIZE])
{
    state_lock();
    const struct known_bucket *known = find_bucket(at);
    if (known && known->region[0])
        copy_string(region, REGION_SIZE, known->region);
    state_unlock();
}

void region_remember(const struct location *at, const char *region)
{
    state_lock();
    copy_string(find_or_add_bucket(at)->region, REGION_SIZE, region);
    state_unlock();
}

bool bucket_needs_md5(const struct location *at)
{
    state_lock();
    const struct known_bucket *known = find_bucket(at);
    bool needs_md5 = known && known->needs_md5;
    state_unlock();
    return needs_md5;
}

void bucket_remember_md5(const struct location *at)
{
    state_lock();
    find_or_add_bucket(at)->needs_md5 = true;
    state_unlock();
}
