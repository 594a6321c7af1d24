#include "heap/keepers/groups.h"

static void clear_group(void *group)
{
    g_array_unref(((struct group *)group)->seeds);
}

static int largest_first(const void *one, const void *other)
{
    const struct group *a = one, *b = other;
    if ((a->origin == NO_ORIGIN) != (b->origin == NO_ORIGIN))
        return a->origin == NO_ORIGIN ? 1 : -1;
    if (a->growth.is_counted != b->growth.is_counted)
        return a->growth.is_counted ? -1 : 1;
    return (a->growth.amount < b->growth.amount) - (a->growth.amount > b->growth.amount);
}

GArray *group_seeds(const struct job *job)
{
    GArray *groups = g_array_new(FALSE, FALSE, sizeof(struct group));
    g_array_set_clear_func(groups, clear_group);
    GArray **seeds_of = g_new0(GArray *, job->origin_count);
    struct group small = {
        {.began = G_MAXFLOAT}, g_array_new(FALSE, FALSE, sizeof(uint32_t)), .origin = NO_ORIGIN};
    for (uint32_t i = 0; i < job->origin_count; i++) {
        const struct origin *origin = &job->origins[i];
        if (origin->is_sizeable) {
            struct group group = {*origin, seeds_of[i] = g_array_new(FALSE, FALSE, sizeof(uint32_t)),
                                  .origin = i};
            g_array_append_val(groups, group);
        } else if (origin->is_growing && !origin->is_counted) {
            seeds_of[i] = small.seeds;
            small.growth.amount += origin->amount;
            small.growth.count += origin->count;
            small.growth.began = MIN(small.growth.began, origin->began);
            small.growth.changed = MAX(small.growth.changed, origin->changed);
        }
    }
    g_array_append_val(groups, small);
    for (uint32_t seed = 0; seed < job->seed_count; seed++)
        if (seeds_of[job->seeds[seed].origin])
            g_array_append_val(seeds_of[job->seeds[seed].origin], seed);
    g_free(seeds_of);
    g_array_sort(groups, largest_first);
    return groups;
}
