#include "shim/sites/peaks.h"

#include "common/system.h"
#include "shim/base/thread.h"
#include "shim/clock/work_clock.h"

enum {
    LEAST_SLACK = 4 << 20,
    SLACKS_PER_PEAK = 32,
    SLACKS_TO_STAND_ALONE = 4,
    BETWEEN_LIKE_LOOKS_NS = 10000000 /* a look takes some 20 microseconds */
};

static struct climb {
    int64_t low, high; /* of the host's total: since the last look, and since that low */
    int64_t looked_at;
    uint64_t looked_ns;
    int64_t high_water, file; /* the kernel's figures at the last look */
} climb;

void peaks_start(void)
{
    climb = (struct climb){0};
}

int64_t host_total(void)
{
    const struct mleak_total *totals = capture->totals;
    return totals[MLEAK_HEAP].bytes + totals[MLEAK_MAPPING].bytes + totals[MLEAK_PINNED].bytes;
}

/* Smaller changes are not worth a look. */
static int64_t slack(void)
{
    return MAX(capture->marks[MLEAK_ON_HOST].bytes / SLACKS_PER_PEAK, LEAST_SLACK);
}

bool peaks_would_notice(uint64_t bytes)
{
    return !work_has_ended() && bytes >= (uint64_t)slack();
}

static struct mleak_mark *mark_of(const struct mleak_site *site)
{
    enum mleak_place place = mleak_place_of(site->resource);
    return place == MLEAK_PLACE_COUNT ? NULL : &capture->marks[place];
}

/* No site is visited. Each saves what it held when it is next touched. */
static void move_mark(struct mleak_mark *mark, int64_t bytes, int64_t file, int64_t recorded)
{
    const struct mleak_sample *now = &capture->now;
    *mark = (struct mleak_mark){.serial = mark->serial + 1,
                                .latest_site = capture->latest_site,
                                .tick = now->tick,
                                .wall_ns = now->wall_ns,
                                .steps = now->steps,
                                .backward_passes = now->backward_passes,
                                .requests = now->requests,
                                .bytes = bytes,
                                .file = file,
                                .recorded = recorded};
}

static struct mleak_sample *this_epoch(void)
{
    return &capture->samples[MAX(capture->sample_count, 1) - 1];
}

static void offer_gpu(void)
{
    int64_t total = capture->totals[MLEAK_GPU].bytes;
    this_epoch()->most_on_gpu = MAX(this_epoch()->most_on_gpu, (uint64_t)total);
    if (total > capture->marks[MLEAK_ON_GPU].bytes)
        move_mark(&capture->marks[MLEAK_ON_GPU], total, 0, total);
}

void peaks_offer_status(const char *status)
{
    int64_t resident = 1024 * field_after(status, "VmRSS:");
    if (resident < 0 || work_has_ended())
        return;
    int64_t file = 1024 * MAX(field_after(status, "RssFile:"), 0); /* gVisor gives only the sum */
    int64_t high_water = 1024 * field_after(status, "VmHWM:"), bytes = resident - file;
    /* What came and went since the last look shows in the kernel's own peak alone. */
    if (climb.high_water && high_water > climb.high_water)
        bytes = MAX(bytes, high_water - MAX(file, climb.file));
    climb.high_water = high_water;
    climb.file = file;
    this_epoch()->most_on_host = MAX(this_epoch()->most_on_host, (uint64_t)MAX(bytes, 0));
    this_epoch()->most_recorded = MAX(this_epoch()->most_recorded, (uint64_t)host_total());
    /* malloc may keep a peak's pages, and the little that is added to them later did not make that peak. */
    struct mleak_mark *mark = &capture->marks[MLEAK_ON_HOST];
    bool has_fallen = host_total() < mark->recorded - slack();
    if (bytes > mark->bytes + (has_fallen ? SLACKS_TO_STAND_ALONE * slack() : 0))
        move_mark(mark, bytes, file, host_total());
}

SLOW_PATH void peaks_look(void)
{
    static char status[4096];
    if (read_small_file("/proc/self/status", status, sizeof status) > 0)
        peaks_offer_status(status);
}

/* Looks once for each climb, when its fall is about to pass the slack. By then its pages have been filled. */
static void follow_host(int64_t falling)
{
    int64_t total = host_total(), after = total - falling, least = slack();
    climb.high = MAX(climb.high, total);
    if (climb.high - climb.low >= least && climb.high - after >= least) {
        if (total > climb.looked_at + least ||
            capture->now.wall_ns >= climb.looked_ns + BETWEEN_LIKE_LOOKS_NS) {
            climb.looked_at = total;
            climb.looked_ns = capture->now.wall_ns;
            peaks_look();
        }
        climb.low = climb.high = after;
    } else if (after < climb.low) {
        climb.low = climb.high = after;
    }
}

void peaks_before_fall(const struct mleak_site *site, int64_t bytes)
{
    if (work_has_ended() || site->flags & MLEAK_SITE_SEGMENTS)
        return;
    enum mleak_place place = mleak_place_of(site->resource);
    if (place == MLEAK_ON_HOST)
        follow_host(bytes);
    else if (place == MLEAK_ON_GPU)
        offer_gpu();
}

void peaks_before_change(struct mleak_site *site, int64_t added_bytes, int64_t added_count)
{
    const struct mleak_mark *mark = mark_of(site);
    if (!mark)
        return;
    if (site->mark_serial != mark->serial) {
        site->bytes_at_mark = (float)site->bytes;
        site->mark_serial = mark->serial;
        site->flags &= (uint16_t)~MLEAK_SITE_ADDED;
    }
    if (added_bytes > 0)
        site->flags |= MLEAK_SITE_ADDED;
    if (added_count > 0 && !work_has_ended())
        capture->latest_site = REF_OF(site);
}

bool site_has_only_fallen(const struct mleak_site *site)
{
    const struct mleak_mark *mark = mark_of(site);
    return mark && site->mark_serial == mark->serial && !(site->flags & MLEAK_SITE_ADDED);
}

void peaks_discount(struct mleak_site *site, uint64_t bytes)
{
    site->bytes_at_mark = MAX(site->bytes_at_mark - (float)bytes, 0);
}
