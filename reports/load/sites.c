#include "reports/load/sites.h"

#include <math.h>

_Static_assert((int)MOST_EXAMPLES == MLEAK_NAME_EXAMPLES, "the model has room for every example");

static bool point_is_valid(const struct mleak_point *point)
{
    const float values[] = {point->tick, point->low.bytes, point->low.count, point->low.variance};
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        if (!isfinite(values[i]) || values[i] < 0)
            return false;
    return point->low.bytes < (float)LARGEST_AMOUNT && point->low.count < (float)LARGEST_AMOUNT;
}

static bool history_is_valid(const struct mleak_history *history)
{
    if (!history ||
        history->count > (MLEAK_TAG_LENGTH(history->tag) - sizeof *history) / sizeof *history->points)
        return false;
    for (uint32_t i = 0; i < history->count; i++)
        if (!point_is_valid(&history->points[i]))
            return false;
    return true;
}

static bool counters_are_valid(const struct mleak_site *site)
{
    const int64_t amounts[] = {site->bytes,      site->count,      site->reserved,   site->held_bytes,
                               site->held_count, site->lost_bytes, site->lost_count, site->bytes_at_peak};
    return amounts_are_valid(amounts, G_N_ELEMENTS(amounts)) && site->resource < MLEAK_RESOURCE_COUNT &&
           isfinite(site->variance) && isfinite(site->held_variance) && point_is_valid(&site->open);
}

static struct site decode_site(const struct reader *reader, const struct mleak_site *record)
{
    struct amount live = {record->bytes, record->count, (float)record->variance};
    struct amount before_teardown = {record->held_bytes, record->held_count, record->held_variance};
    bool changed_since_peak = record->peak_serial == reader->contents->peak_serials[record->resource];
    return (struct site){.id = (uint32_t)((const char *)record - reader->bytes), /* records never move */
                         .resource = record->resource,
                         .stack = object_at(reader, record->stack, MLEAK_RECORD_STACK),
                         .pool = object_at(reader, record->pool, MLEAK_RECORD_POOL),
                         .is_startup = record->flags & MLEAK_SITE_STARTUP,
                         .is_loaders = record->flags & MLEAK_SITE_LOADER,
                         .is_overflow = record->flags & MLEAK_SITE_OVERFLOW,
                         .off_main = record->flags & MLEAK_SITE_OFF_MAIN,
                         .was_enlarged = record->flags & MLEAK_SITE_ENLARGED,
                         .was_filled = record->flags & MLEAK_SITE_FILLED,
                         .live = live,
                         .held = record->flags & MLEAK_SITE_FROZEN ? before_teardown : live,
                         .reserved = record->reserved,
                         .bytes_at_peak = changed_since_peak ? record->bytes_at_peak : record->bytes,
                         .bytes_at_old_peak = record->bytes_at_peak,
                         .peak_count = record->peak_count,
                         .lost_samples = record->lost_samples,
                         .lost_bytes = record->lost_bytes,
                         .lost_count = record->lost_count,
                         .open_epoch = record->open};
}

/* Sites that shared a history could make its copies outgrow the file many times over. */
static bool copy_history(struct reader *reader, const struct mleak_history *history, struct site *site)
{
    if (!history_is_valid(history))
        return false;
    size_t size = history->count * sizeof *history->points;
    if ((reader->history_bytes += size) > reader->length)
        return false;
    site->history = memcpy(run_allocate(reader->run, size), history->points, size);
    site->history_length = history->count;
    return true;
}

static const struct handle_names *decode_names(struct run *run, const struct mleak_names *record)
{
    struct handle_names names = {.example_count = MIN(record->seen, MLEAK_NAME_EXAMPLES),
                                 .common_prefix = record->common_prefix,
                                 .common_suffix = record->common_suffix};
    for (unsigned i = 0; i < names.example_count; i++) {
        g_autofree char *example = g_strndup(record->examples[i], MLEAK_NAME_SIZE - 1);
        names.examples[i] = run_string(run, example);
    }
    return run_keep(run, NULL, &names, sizeof names);
}

const void *read_site(struct reader *reader, const struct mleak_site *record)
{
    if (!counters_are_valid(record))
        return NULL;
    struct site site = decode_site(reader, record);
    const struct mleak_history *history = record_at(reader, record->history, MLEAK_RECORD_HISTORY);
    const struct mleak_names *names = record_at(reader, record->names, MLEAK_RECORD_NAMES);
    bool of_segments = record->flags & MLEAK_SITE_SEGMENTS;
    if ((record->stack && !site.stack) || (record->names && !names) ||
        ((record->pool || of_segments) && !site.pool) ||
        (record->history && !copy_history(reader, history, &site)))
        return NULL;
    /* Most sites only ever held temporaries, and have nothing to say. */
    if (record->history || record->bytes || record->count || record->reserved || record->held_count ||
        record->held_bytes || record->open.low.count || site.bytes_at_peak) {
        site.names = names ? decode_names(reader->run, names) : NULL;
        run_keep(reader->run, of_segments ? reader->image->segments : reader->image->sites, &site,
                 sizeof site);
    }
    return record;
}
