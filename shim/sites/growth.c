#include "shim/sites/growth.h"

#include "shim/base/pages.h"
#include "shim/base/thread.h"
#include "shim/clock/epochs.h"
#include "shim/writer/writer.h"

/* In floors. A finding needs a whole one, but several sites may share it, and the job may end soon after. */
static const float WATCHED_FROM = 1.0f / 16, SNAPSHOT_FROM = 1.0f / 2;

/* A site that has nearly doubled is served by the snapshot that another has called for. */
static const float MUCH_MORE = 1.5f;

/* A batch of varying size sets a few records by chance, but falls back between them. */
enum { RECORDS_OF_BLOCKS = 4, RECORDS_OF_BYTES = 12 };

enum growth_news growth_news;

/* What each site held when a snapshot last saw it growing, by the site's place in the capture. */
static struct vector seen;

static float *seen_level(const struct mleak_site *site)
{
    size_t slot = REF_OF(site) / sizeof *site;
    return vector_reserve(&seen, (slot + 1) * sizeof(float)) ? (float *)seen.items + slot : NULL;
}

void growth_start(void)
{
    growth_news = NOTHING_GROWS;
    seen = (struct vector){0};
}

static float in_floors(const struct mleak_site *site, float bytes, float count)
{
#define X(id, name, title, one, many, by) by,
    static const uint8_t judged_by[] = {MLEAK_RESOURCES(X)};
#undef X
    if (site->flags & (MLEAK_SITE_STARTUP | MLEAK_SITE_SEGMENTS | MLEAK_SITE_OVERFLOW))
        return 0;
    return MAX(judged_by[site->resource] & MLEAK_BY_BYTES ? bytes / (float)capture->floor_bytes : 0,
               judged_by[site->resource] & MLEAK_BY_COUNT ? count / (float)capture->floor_count : 0);
}

/* A record is an epoch whose low was above all before it. */
struct records {
    unsigned of_blocks; /* the most in a row, with no fall of more than the latest had added */
    unsigned of_bytes;
};

static struct records count_records(const struct mleak_site *site)
{
    struct records records = {0};
    struct mleak_level highest = {0};
    float previous_record = 0;
    unsigned in_a_row = 0;
    const struct mleak_history *history = site->history ? RECORD(history, site->history) : NULL;
    for (uint32_t i = 0; history && i < history->count; i++) {
        struct mleak_level low = history->points[i].low;
        if (low.count > highest.count) {
            previous_record = highest.count > 0 ? highest.count : low.count;
            in_a_row++;
        } else if (low.count < previous_record) {
            in_a_row = 0;
        }
        records.of_blocks = MAX(records.of_blocks, in_a_row);
        records.of_bytes += low.bytes > highest.bytes;
        highest = (struct mleak_level){MAX(highest.bytes, low.bytes), MAX(highest.count, low.count), 0};
    }
    return records;
}

static bool is_growing(struct records records)
{
    return records.of_blocks >= RECORDS_OF_BLOCKS || records.of_bytes >= RECORDS_OF_BYTES;
}

void growth_note_epoch(const struct mleak_site *site)
{
    float level = in_floors(site, site->open.low.bytes, site->open.low.count);
    if (level < (growth_news ? SNAPSHOT_FROM : WATCHED_FROM) || !(capture->flags & MLEAK_IMAGE_SNAPSHOTS))
        return;
    struct records records = count_records(site);
    if (records.of_blocks >= RECORDS_OF_BLOCKS / 2)
        growth_news = MAX(growth_news, SITE_BEGINS_TO_GROW);
    const float *before = level >= SNAPSHOT_FROM && is_growing(records) ? seen_level(site) : NULL;
    if (before && level >= 2 * *before)
        growth_news = MAX(growth_news, *before ? SITE_HAS_DOUBLED : SITE_HAS_GROWN);
}

struct site_growth growth_note_snapshot(const struct mleak_site *site, enum snapshot_cause cause)
{
    bool is_demanded = cause == SNAPSHOT_DEMANDED;
    bool is_recent =
        (uint64_t)site->open.tick + ((uint64_t)RECORDS_OF_BLOCKS << capture->epoch_shift) >= epochs_current();
    if (!(is_demanded && is_recent) && !is_growing(count_records(site)))
        return (struct site_growth){0};
    float level = in_floors(site, (float)site->bytes, (float)site->count);
    float *before = level >= (is_demanded ? WATCHED_FROM : SNAPSHOT_FROM) ? seen_level(site) : NULL;
    bool is_urgent = before && (cause == SNAPSHOT_IN_PLACE_OF_ONE || level >= MUCH_MORE * *before);
    if (is_urgent)
        *before = level;
    return (struct site_growth){true, level >= WATCHED_FROM, is_urgent};
}
