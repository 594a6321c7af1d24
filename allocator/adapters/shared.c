/* The process's own heaps, and their settings. No lock is held while one is made, since that takes the
 * dynamic loader's, and a library's constructor may be allocating meanwhile. */
#include "allocator/adapters/adapters.h"
#include "allocator/base/errors.h"
#include "allocator/core/model.h"
#include "common/values.h"

#include <stdlib.h>

/* X(name, variable, parser, what it takes) */
#define SETTINGS(X)                                               \
    X(LIMIT, "MLEAK_ALLOC_LIMIT", parse_limit, SIZE_CHOICES)      \
    X(POISON, "MLEAK_ALLOC_POISON", parse_switch, SWITCH_CHOICES) \
    X(PLAIN, "MLEAK_ALLOC_PLAIN", parse_switch, SWITCH_CHOICES)

static bool parse_limit(const char *text, uint64_t *bytes)
{
    if (text[0] != '0' || text[1])
        return parse_size(text, bytes);
    *bytes = 0;
    return true;
}

#define X(name, variable, parser, choices) name,
enum setting { SETTINGS(X) SETTING_COUNT };
#undef X

#define X(name, variable, parser, choices) {variable, parser, choices},
static const struct {
    const char *variable;
    bool (*parse)(const char *, uint64_t *);
    const char *choices;
} settings[] = {SETTINGS(X)};
#undef X

/* For the host, then for GPUs. */
static struct override {
    _Atomic uint64_t value;
    _Atomic bool given;
} overrides[2][SETTING_COUNT];

/* The host's comes first. */
static mleak_heap *heaps[1 + MOST_DEVICES];

mleak_heap *mleak_shared_find(int device)
{
    bool known = device >= MLEAK_ALLOC_HOST && device < MOST_DEVICES;
    return known ? __atomic_load_n(&heaps[device + 1], __ATOMIC_SEQ_CST) : NULL;
}

static mleak_alloc_status read_settings(bool gpu, uint64_t values[SETTING_COUNT])
{
    for (int i = 0; i < SETTING_COUNT; i++) {
        const char *text = getenv(settings[i].variable);
        if (overrides[gpu][i].given)
            values[i] = overrides[gpu][i].value;
        else if (text && text[0] && !settings[i].parse(text, &values[i]))
            return fail(MLEAK_ALLOC_INVALID_ARGUMENT, "%s=%.100s is not valid; use %s", settings[i].variable,
                        text, settings[i].choices);
    }
    return MLEAK_ALLOC_OK;
}

/* A refusal is left for the framework to meet, if it ever does reach across. */
static void connect_peers(mleak_heap *heap, int device)
{
    for (int other = 0; device != MLEAK_ALLOC_HOST && other < MOST_DEVICES; other++) {
        mleak_heap *peer = mleak_shared_find(other);
        if (peer && other != device) {
            mleak_alloc_allow_peer(peer, device);
            mleak_alloc_allow_peer(heap, other);
        }
    }
}

static __attribute__((noinline)) mleak_alloc_status make(int device, mleak_heap **result)
{
    if (device >= MOST_DEVICES)
        return fail(MLEAK_ALLOC_NO_DEVICE, "GPU %d was asked for, and %d are supported", device,
                    MOST_DEVICES);
    uint64_t values[SETTING_COUNT] = {0};
    mleak_heap *heap, *earlier = NULL;
    mleak_alloc_status status = read_settings(device != MLEAK_ALLOC_HOST, values);
    if (status || (status = mleak_alloc_create(device, values[PLAIN] ? MLEAK_ALLOC_PLAIN : 0, &heap)))
        return status;
    mleak_alloc_set_limit(heap, values[LIMIT]);
    mleak_alloc_set_poison(heap, (int)values[POISON]);
    heap->shared = true;
    /* Before anyone can use it, and again for the heaps that appeared meanwhile. */
    connect_peers(heap, device);
    if (__atomic_compare_exchange_n(&heaps[device + 1], &earlier, heap, false, __ATOMIC_SEQ_CST,
                                    __ATOMIC_SEQ_CST)) {
        connect_peers(heap, device);
    } else {
        heap->shared = false;
        mleak_alloc_destroy(heap);
    }
    *result = earlier ? earlier : heap;
    return MLEAK_ALLOC_OK;
}

mleak_alloc_status mleak_alloc_shared(int device, mleak_heap **heap)
{
    if (!heap)
        return fail_for_null();
    return (*heap = mleak_shared_find(device)) ? MLEAK_ALLOC_OK : make(device, heap);
}

/* The next shared heap of a kind from *device on, or NULL. */
static mleak_heap *next_heap(bool gpu, int *device)
{
    mleak_heap *heap = NULL;
    while (!heap && *device < (gpu ? MOST_DEVICES : 0))
        heap = mleak_shared_find((*device)++);
    return heap;
}

#define FOR_EACH(heap, gpu) \
    for (int device = (gpu) ? 0 : MLEAK_ALLOC_HOST; ((heap) = next_heap(gpu, &device));)

mleak_alloc_status mleak_shared_configure(bool gpu, const char *limit, const char *poison, const char *plain)
{
    const char *texts[SETTING_COUNT] = {[LIMIT] = limit, [POISON] = poison, [PLAIN] = plain};
    uint64_t values[SETTING_COUNT] = {0};
    for (int i = 0; i < SETTING_COUNT; i++)
        if (texts[i] && !settings[i].parse(texts[i], &values[i]))
            return fail(MLEAK_ALLOC_INVALID_ARGUMENT, "%.100s is not valid; use %s", texts[i],
                        settings[i].choices);
    mleak_heap *heap;
    FOR_EACH (heap, gpu)
        if (values[PLAIN] && !heap->backend->plain)
            return fail(MLEAK_ALLOC_INVALID_ARGUMENT,
                        "GPU %d is in use, so it is too late for plain segments", heap->device);
    mleak_alloc_status status = MLEAK_ALLOC_OK;
    FOR_EACH (heap, gpu) {
        if (limit && (status = mleak_alloc_set_limit(heap, values[LIMIT])))
            return status;
        if (poison)
            mleak_alloc_set_poison(heap, (int)values[POISON]);
    }
    for (int i = 0; i < SETTING_COUNT; i++) {
        if (texts[i]) {
            overrides[gpu][i].value = values[i];
            overrides[gpu][i].given = true;
        }
    }
    return read_settings(gpu, values);
}

mleak_alloc_status mleak_shared_trim(bool gpu)
{
    mleak_alloc_status worst = MLEAK_ALLOC_OK, status;
    mleak_heap *heap;
    FOR_EACH (heap, gpu)
        if ((status = mleak_alloc_trim(heap)) && (!worst || worst == MLEAK_ALLOC_CAPTURING))
            worst = status;
    return worst;
}

const char *mleak_shared_stat_names(void)
{
#define X(name) #name " "
    return MLEAK_ALLOC_STATS(X);
#undef X
}
