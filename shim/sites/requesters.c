#include "shim/sites/requesters.h"

#include "shim/base/thread.h"
#include "shim/stack/requester.h"
#include "shim/writer/writer.h"

#define LARGE_SITE 0.125 /* of a floor */
#define RISE_BETWEEN_LOOKS 1.125
enum { SMALL_LOOK_EVERY_NS = 10000000 }; /* which keeps those to a hundredth of the time */

/* Boyer and Moore's majority vote, in which a look weighs as much as the site grew since the one before. */
struct ballot {
    double level, lead;
};

/* In floors. A pool's mapping is filled long after it was made. */
static double level_of(const struct mleak_site *site)
{
    double bytes = (double)(site->bytes + site->reserved);
    return bytes ? bytes / (double)MAX(capture->floor_bytes, 1)
                 : (double)site->count / (double)MAX(capture->floor_count, 1);
}

static struct ballot *ballot_of(struct requesters *requesters, const struct mleak_site *site)
{
    uint64_t key = mleak_mix(1, REF_OF(site)) | 1;
    uint32_t number = map_get(&requesters->by_site, key);
    if (!number) {
        number = (uint32_t)requesters->by_site.count + 1;
        if (!vector_reserve(&requesters->ballots, number * sizeof(struct ballot)) ||
            !map_put(&requesters->by_site, key, number))
            return NULL;
    }
    return (struct ballot *)requesters->ballots.items + number - 1;
}

void requesters_follow(struct requesters *requesters)
{
    struct mleak_site *site = requesters->latest;
    requesters->latest = NULL;
    double level = level_of(site);
    /* A few small blocks that stay may be all that shows of a library's private pool. */
    bool is_small = level < LARGE_SITE;
    if (is_small &&
        (!site->open.low.count || requesters->small_looks > capture->now.wall_ns / SMALL_LOOK_EVERY_NS))
        return;
    struct ballot *ballot = ballot_of(requesters, site);
    if (!ballot || level <= RISE_BETWEEN_LOOKS * ballot->level)
        return;
    requesters->small_looks += is_small;
    mleak_ref line = requester_record();
    ballot->lead += line == site->requester ? level - ballot->level : ballot->level - level;
    ballot->level = level;
    if (ballot->lead < 0) {
        site->requester = line;
        ballot->lead = -ballot->lead;
    }
}
