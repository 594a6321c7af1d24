#include "shim/snapshot/spread.h"

#include "shim/writer/writer.h"

/* In floors. A server's first requests fill its caches and pools, by less than this and in fewer steps. */
enum { LEAST_GAIN = 16, FEWEST_RISES = 6 };

static bool is_rising(const struct spread *spread)
{
    return spread->rises >= FEWEST_RISES &&
           spread->level - spread->base >= LEAST_GAIN * (int64_t)capture->floor_bytes;
}

enum growth_news spread_note_request(struct spread *spread)
{
    int64_t level = capture->totals[MLEAK_HEAP].bytes + capture->totals[MLEAK_GPU].bytes;
    if (!spread->requests || level < spread->base + (spread->level - spread->base) / 2) {
        *spread = (struct spread){.since = capture->now.tick, .base = level, .level = level};
    } else if (level >= spread->level + (int64_t)capture->floor_bytes) {
        spread->level = level;
        spread->rises++;
    }
    spread->requests = capture->now.requests;
    if (!is_rising(spread) || spread->rises < 2 * spread->rises_seen)
        return NOTHING_GROWS;
    return spread->rises_seen ? SITE_HAS_DOUBLED : SITE_HAS_GROWN;
}

bool spread_includes(const struct spread *spread, const struct mleak_site *site)
{
    return is_rising(spread) && site->first_tick >= spread->since &&
           (site->resource == MLEAK_HEAP || site->resource == MLEAK_GPU) &&
           site->bytes >= (int64_t)capture->floor_bytes / 2;
}

void spread_note_snapshot(struct spread *spread)
{
    if (is_rising(spread))
        spread->rises_seen = spread->rises;
}
