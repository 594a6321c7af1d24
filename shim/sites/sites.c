#include "shim/sites/sites.h"

#include "shim/base/thread.h"
#include "shim/clock/epochs.h"
#include "shim/writer/writer.h"

enum { RECENT_SITES = 4096 };

struct recent_site {
    uint64_t key;
    struct mleak_site *site;
};

static mleak_ref new_site(enum mleak_resource resource, mleak_ref pool, mleak_ref stack, uint16_t flags)
{
    struct mleak_site site = {.resource = (uint16_t)resource,
                              .flags = flags,
                              .stack = stack,
                              .pool = pool,
                              .first_tick = capture->now.tick,
                              .open.tick = (float)epochs_current()};
    return capture_append(MLEAK_RECORD_SITE, &site, sizeof site, sizeof site);
}

bool site_index_start(struct site_index *index)
{
    *index = (struct site_index){0};
    if (!vector_reserve(&index->recent, RECENT_SITES * sizeof(struct recent_site)))
        return false;
    for (int resource = 0; resource < MLEAK_RESOURCE_COUNT; resource++)
        if (!(index->overflow[resource] = new_site(resource, 0, 0, MLEAK_SITE_OVERFLOW)))
            return false;
    return true;
}

static mleak_ref add_site(struct site_index *index, uint64_t hash, enum mleak_resource resource,
                          mleak_ref pool, const struct stack *stack, uint16_t flags)
{
    mleak_ref frames = stack_record(stack);
    mleak_ref site = frames || !stack->depth ? new_site(resource, pool, frames, flags) : 0;
    if (site && !map_put(&index->by_stack, hash, site))
        capture_note_loss(MLEAK_LOSS_NO_MEMORY);
    return site ? site : index->overflow[resource];
}

static struct mleak_site *used_here(struct mleak_site *site)
{
    if (!this_thread.is_main)
        site->flags |= MLEAK_SITE_OFF_MAIN;
    return site;
}

struct mleak_site *site_for(struct site_index *index, enum mleak_resource resource, mleak_ref pool,
                            const struct stack *stack, uint16_t flags)
{
    uint64_t hash = mleak_hash(mleak_mix(pool, (uint64_t)resource << 16 | flags), stack->frames,
                               stack->depth * sizeof(mleak_ref));
    mleak_ref known = map_get(&index->by_stack, hash);
    return used_here(RECORD(site, known ? known : add_site(index, hash, resource, pool, stack, flags)));
}

struct mleak_site *site_cache_get(const struct site_index *index, uint64_t key)
{
    const struct recent_site *slot = (struct recent_site *)index->recent.items + key % RECENT_SITES;
    return slot->key == key && slot->site ? used_here(slot->site) : NULL;
}

void site_cache_put(struct site_index *index, uint64_t key, struct mleak_site *site)
{
    ((struct recent_site *)index->recent.items)[key % RECENT_SITES] = (struct recent_site){key, site};
}
