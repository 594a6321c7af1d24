#include "heap/live/seed_groups.h"

enum {
    SIZE_CLASSES = 64,
    LARGEST_ALONE = 8,
    CLASSES_OF_AN_ITEM = 4 /* a leak's blocks may be spread over so many sizes */
};

static void clear_group(void *group)
{
    g_array_unref(((struct group *)group)->seeds);
}

static void add_seed(const struct job *job, GArray *groups, guint index, uint32_t number)
{
    struct group *group = &g_array_index(groups, struct group, index);
    const struct seed *seed = &job->seeds[number];
    g_array_append_val(group->seeds, number);
    group->origin = seed->origin;
    group->growth.amount += seed_amount(job, seed);
    group->growth.count += seed->weight;
}

/* `largest` is sorted, and has room for one more. */
static void rank(const struct job *job, GArray *largest, uint32_t number)
{
    guint place = largest->len;
    while (place && job->seeds[g_array_index(largest, uint32_t, place - 1)].size < job->seeds[number].size)
        place--;
    g_array_insert_val(largest, place, number);
    g_array_set_size(largest, MIN(largest->len, LARGEST_ALONE));
}

/* The places of the groups, before those that are too small go. The first few are those of the resources. */
enum { BY_SIZE = LIVE_RESOURCES, ALONE = BY_SIZE + SIZE_CLASSES, OLD_AND_NEW = ALONE + LARGEST_ALONE };

static void fill_groups(const struct job *job, struct amounts least, GArray *groups)
{
    g_autoptr(GArray) largest = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t number = 0; number < job->seed_count; number++) {
        const struct seed *seed = &job->seeds[number];
        enum mleak_resource resource = origin_resource(seed->origin);
        add_seed(job, groups, OLD_AND_NEW + resource, number);
        if (origin_is_new(seed->origin))
            add_seed(job, groups, resource, number);
        if (seed->origin != origin_for(MLEAK_HEAP, true))
            continue;
        add_seed(job, groups, BY_SIZE + g_bit_storage(seed->size) - 1, number);
        if ((double)seed->size >= least.of[MLEAK_HEAP])
            rank(job, largest, number);
    }
    for (guint i = 0; i < largest->len; i++)
        add_seed(job, groups, ALONE + i, g_array_index(largest, uint32_t, i));
}

GArray *group_live_seeds(const struct job *job, struct amounts least)
{
    GArray *groups = g_array_new(false, false, sizeof(struct group));
    g_array_set_clear_func(groups, clear_group);
    for (int i = 0; i < OLD_AND_NEW + LIVE_RESOURCES; i++)
        g_array_append_vals(groups, &(struct group){.seeds = g_array_new(false, false, sizeof(uint32_t))}, 1);
    fill_groups(job, least, groups);
    for (guint i = groups->len; i--;) {
        struct group *group = &g_array_index(groups, struct group, i);
        double enough = least.of[origin_resource((uint32_t)group->origin)];
        bool is_of_one_size = i >= BY_SIZE && i < ALONE;
        /* A keeper is sought where a tenth of a group is, so this finds any that has enough. */
        if (!is_of_one_size)
            group->growth.amount = MIN(group->growth.amount, 10 * enough);
        /* One or two blocks of their size may as well be items, which are no keepers. */
        if (i && (is_of_one_size ? group->growth.amount < enough / CLASSES_OF_AN_ITEM || group->seeds->len < 3
                                 : group->growth.amount < enough))
            g_array_remove_index(groups, i);
    }
    return groups;
}
