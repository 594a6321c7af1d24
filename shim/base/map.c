#include "shim/base/map.h"

struct slot {
    uint64_t hash;
    uint32_t value;
};

static struct slot *slot_for(const struct vector *slots, uint64_t hash)
{
    struct slot *all = slots->items;
    size_t mask = slots->size / sizeof *all - 1, index = hash & mask;
    while (all[index].value && all[index].hash != hash)
        index = (index + 1) & mask;
    return &all[index];
}

uint32_t map_get(const struct map *map, uint64_t hash)
{
    return map->count ? slot_for(&map->slots, hash)->value : 0;
}

static bool grow(struct map *map)
{
    struct vector larger = {0};
    if (!vector_reserve(&larger, map->slots.size + 1))
        return false;
    const struct slot *old = map->slots.items;
    for (size_t i = 0; i < map->slots.size / sizeof *old; i++)
        if (old[i].value)
            *slot_for(&larger, old[i].hash) = old[i];
    vector_free(&map->slots);
    map->slots = larger;
    return true;
}

bool map_put(struct map *map, uint64_t hash, uint32_t value)
{
    if (map->count >= map->slots.size / sizeof(struct slot) * 3 / 4 && !grow(map))
        return false;
    *slot_for(&map->slots, hash) = (struct slot){hash, value};
    map->count++;
    return true;
}
