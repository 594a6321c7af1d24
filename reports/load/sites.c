#include "reports/load/sites.h"

#include <math.h>

enum { DEEPEST_LOOP = 256 };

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
    const int64_t amounts[] = {site->bytes,      site->count,         site->reserved,
                               site->held_bytes, site->held_count,    site->lost_bytes,
                               site->lost_count, site->bytes_at_peak, site->peak_bytes};
    return amounts_are_valid(amounts, G_N_ELEMENTS(amounts)) && site->resource < MLEAK_RESOURCE_COUNT &&
           site->bytes_at_mark >= 0 && site->bytes_at_mark <= (float)LARGEST_AMOUNT &&
           isfinite(site->variance) && isfinite(site->held_variance) && point_is_valid(&site->open);
}

static float bytes_at_mark(const struct contents *contents, const struct mleak_site *record)
{
    enum mleak_place place = mleak_place_of(record->resource);
    if (place == MLEAK_PLACE_COUNT || !contents->mark_serials[place])
        return 0;
    return record->mark_serial == contents->mark_serials[place] ? record->bytes_at_mark
                                                                : (float)record->bytes;
}

static bool is_latest(const struct contents *contents, uint32_t id)
{
    return id == contents->latest_site || id == contents->latest_at_mark[MLEAK_ON_HOST] ||
           id == contents->latest_at_mark[MLEAK_ON_GPU];
}

static struct site decode_site(const struct reader *reader, const struct mleak_site *record, uint32_t id)
{
    struct amount live = {record->bytes, record->count, (float)record->variance};
    struct amount before_teardown = {record->held_bytes, record->held_count, record->held_variance};
    bool changed_since_peak = record->peak_serial == reader->contents->peak_serials[record->resource];
    return (struct site){.id = id,
                         .resource = record->resource,
                         .stack = object_at(reader, record->stack, MLEAK_RECORD_STACK),
                         .pool = object_at(reader, record->pool, MLEAK_RECORD_POOL),
                         .is_startup = record->flags & MLEAK_SITE_STARTUP,
                         .is_loaders = record->flags & MLEAK_SITE_LOADER,
                         .is_overflow = record->flags & MLEAK_SITE_OVERFLOW,
                         .off_main = record->flags & MLEAK_SITE_OFF_MAIN,
                         .was_enlarged = record->flags & MLEAK_SITE_ENLARGED,
                         .was_filled = record->flags & MLEAK_SITE_FILLED,
                         .was_dropped = record->flags & MLEAK_SITE_DROPPED,
                         .was_returned_from = record->flags & MLEAK_SITE_RETURNED,
                         .peak_bytes = record->peak_bytes,
                         .first_tick = record->first_tick,
                         .live = live,
                         .held = record->flags & MLEAK_SITE_FROZEN ? before_teardown : live,
                         .reserved = record->reserved,
                         .bytes_at_peak = changed_since_peak ? record->bytes_at_peak : record->bytes,
                         .bytes_at_old_peak = record->bytes_at_peak,
                         .bytes_at_mark = bytes_at_mark(reader->contents, record),
                         .peak_count = record->peak_count,
                         .lost_samples = record->lost_samples,
                         .lost_bytes = record->lost_bytes,
                         .lost_count = record->lost_count,
                         .open_epoch = record->open};
}

/* Sites that shared a history could make its copies outgrow the file many times over. */
static bool copy_history(struct reader *reader, mleak_ref ref, struct mleak_point **points, uint32_t *length)
{
    const struct mleak_history *history = record_at(reader, ref, MLEAK_RECORD_HISTORY);
    if (!history_is_valid(history))
        return false;
    size_t size = history->count * sizeof *history->points;
    if ((reader->history_bytes += size) > reader->length)
        return false;
    *points = memcpy(run_allocate(reader->run, size), history->points, size);
    *length = history->count;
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

const void *read_loop(struct reader *reader, const struct mleak_loop *record)
{
    struct loop loop = {.stack = object_at(reader, record->stack, MLEAK_RECORD_STACK),
                        .outer = (struct loop *)object_at(reader, record->outer, MLEAK_RECORD_LOOP),
                        .first_tick = record->first_tick,
                        .last_tick = record->last_tick,
                        .first_waited_ns = record->first_waited_ns,
                        .last_waited_ns = record->last_waited_ns,
                        .looks = record->looks,
                        .runs = record->runs,
                        .turns = record->turns,
                        .advances = record->advances,
                        .has_counter = record->flags & MLEAK_LOOP_COUNTED,
                        .is_brief = record->flags & MLEAK_LOOP_BRIEF,
                        .has_backward_pass = record->flags & MLEAK_LOOP_BACKWARD};
    loop.depth = loop.outer ? loop.outer->depth + 1 : 0;
    if (!loop.stack || (record->outer && !loop.outer) || loop.depth == DEEPEST_LOOP ||
        loop.last_tick < loop.first_tick ||
        (record->history && !copy_history(reader, record->history, &loop.history, &loop.history_length)))
        return NULL;
    const struct loop *kept = run_keep(reader->run, reader->image->loops, &loop, sizeof loop);
    if (loop.outer && loop.has_counter && loop.stack->caller &&
        loop.stack->caller->frame == loop.outer->stack->frame)
        loop.outer->source = kept;
    return kept;
}

static struct mleak_site with_all_fields(const struct mleak_site *stored)
{
    struct mleak_site whole = {0};
    memcpy(&whole, stored, MIN(MLEAK_TAG_LENGTH(stored->tag), sizeof whole));
    return whole;
}

const void *read_site(struct reader *reader, const struct mleak_site *stored)
{
    const struct mleak_site whole = with_all_fields(stored), *record = &whole;
    if (!counters_are_valid(record))
        return NULL;
    struct site site = decode_site(reader, record,
                                   (uint32_t)((const char *)stored - reader->bytes)); /* records never move */
    const struct mleak_names *names = record_at(reader, record->names, MLEAK_RECORD_NAMES);
    bool of_segments = record->flags & MLEAK_SITE_SEGMENTS;
    if ((record->stack && !site.stack) || (record->names && !names) ||
        ((record->pool || of_segments) && !site.pool) ||
        (record->history && !copy_history(reader, record->history, &site.history, &site.history_length)))
        return NULL;
    struct loop *loop = (struct loop *)object_at(reader, record->loop, MLEAK_RECORD_LOOP);
    for (site.loop = loop; loop && site.stack; loop = loop->outer)
        loop->shows |= site.stack->shows;
    /* Most sites only ever held temporaries, and have nothing to say. */
    if (record->history || record->bytes || record->count || record->reserved || record->held_count ||
        record->held_bytes || record->open.low.count || site.bytes_at_peak || site.bytes_at_mark ||
        is_latest(reader->contents, site.id)) {
        site.names = names ? decode_names(reader->run, names) : NULL;
        run_keep(reader->run, of_segments ? reader->image->segments : reader->image->sites, &site,
                 sizeof site);
    }
    return stored;
}

void find_latest_sites(struct reader *reader)
{
    struct image *image = reader->image;
    FOR_EACH (const struct site, site, image->sites) {
        if (site->id == reader->contents->latest_site)
            image->latest_site = site;
        for (int place = 0; place < MLEAK_PLACE_COUNT; place++)
            if (site->id == reader->contents->latest_at_mark[place])
                image->marks[place].latest_site = site;
    }
}

const struct stack *requester_of(const struct reader *reader, mleak_ref site)
{
    return object_at(reader, with_all_fields(record_at(reader, site, MLEAK_RECORD_SITE)).requester,
                     MLEAK_RECORD_STACK);
}

void add_later_stacks(struct reader *reader)
{
    FOR_EACH (struct site, site, reader->image->sites) {
        mleak_ref statement = with_all_fields(record_at(reader, site->id, MLEAK_RECORD_SITE)).dropped_at;
        site->dropped_at = object_at(reader, statement, MLEAK_RECORD_STACK);
        site->requester = requester_of(reader, site->id);
    }
}
