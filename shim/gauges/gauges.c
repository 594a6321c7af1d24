#include "shim/gauges/gauges.h"

#include "common/system.h"
#include "shim/base/maps.h"
#include "shim/base/pages.h"
#include "shim/base/side_stack.h"
#include "shim/base/stopwatch.h"
#include "shim/base/thread.h"
#include "shim/sites/peaks.h"
#include "shim/writer/writer.h"

#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    TIME_PER_COST = 100,
    THRIFT = 10,
    GAPS_IN_RUN = 24,
    STATUS_SIZE = 8192,
    FIRST_ALLOWANCE_NS = 15000000,
    MEASURING_NS = 2000000,          /* for mappings, and again for shared memory, in one reading */
    BETWEEN_UNMAPPINGS_NS = 1000000, /* too short to fill much */
    /* Counting copied pages walks the page tables, and so has a budget of its own. */
    FIRST_COPY_ALLOWANCE_NS = 60000000,
    FAULTS_PER_COPY_READING = 1024
};

static int64_t object_arenas; /* a forked child keeps them */

void gauges_add_object_arenas(int64_t bytes)
{
    __atomic_fetch_add(&object_arenas, bytes, __ATOMIC_RELAXED);
}

int64_t gauges_object_arenas(void)
{
    return __atomic_load_n(&object_arenas, __ATOMIC_RELAXED);
}

void gauges_start(struct gauges *gauges, struct work_clock *clock, struct range_table *ranges,
                  struct shm_table *shm)
{
    *gauges = (struct gauges){clock, ranges, shm, .started = time_ns(CLOCK_MONOTONIC), .shared_at_fork = -1};
}

static bool can_afford(const struct gauges *gauges, uint64_t spent, uint64_t first_allowance)
{
    uint64_t now = MAX(gauges->clock->last_event, gauges->started);
    /* The first allowance is paid out as epochs lengthen, or the earliest, which last
     * microseconds, would use it all. */
    uint64_t epochs_allowance = first_allowance * MIN(capture->epoch_shift + 1, 8) / 8;
    return spent < epochs_allowance + (now - gauges->started) / TIME_PER_COST;
}

static void spend(struct gauges *gauges, uint64_t ns)
{
    /* Only while there is some left, or overdue readings would run up a debt for after the rest. */
    bool is_dear = gauges->is_thrifty && can_afford(gauges, gauges->spent, FIRST_ALLOWANCE_NS);
    gauges->spent += is_dear ? THRIFT * ns : ns;
}

void gauges_charge(struct gauges *gauges, uint64_t ns)
{
    spend(gauges, ns);
    work_clock_discount(gauges->clock, ns);
}

static int64_t unexplained_peak(void)
{
    return (int64_t)capture->now.peak_resident - capture->totals[MLEAK_HEAP].peak -
           (int64_t)capture->now.memory.startup;
}

/* Only readings show such growth, so it earns them whatever they cost. Steps of an eighth keep them few. */
static void raise_level(int64_t *level)
{
    int64_t peak = unexplained_peak();
    *level = MAX(*level, peak + MAX(peak / 8, (int64_t)capture->floor_bytes));
}

SLOW_PATH bool gauges_are_affordable(const struct gauges *gauges, bool with_heap)
{
    int64_t earning = with_heap ? gauges->earns_heap_read : gauges->earns_read;
    uint64_t work = capture->now.work_ns;
    /* Thrift must not let a stretch pass unread that is long enough to be judged. */
    bool is_overdue = gauges->is_thrifty && with_heap && work - gauges->work_at_claim > work / GAPS_IN_RUN;
    return is_overdue || can_afford(gauges, gauges->spent, FIRST_ALLOWANCE_NS) ||
           unexplained_peak() > earning;
}

void gauges_claim(struct gauges *gauges)
{
    gauges->epoch_of_read = gauges->epoch_of_heap_read = gauges->clock->epochs.begun;
    gauges->last_read = gauges->last_heap_read = gauges->clock->last_event;
    gauges->work_at_claim = capture->now.work_ns;
    raise_level(&gauges->earns_read);
    raise_level(&gauges->earns_heap_read);
}

static bool add_file_pages(const struct mapping *mapping, void *sum)
{
    *(float *)sum +=
        1024.0f * (float)(mapping->present_kib - MIN(mapping->anonymous_kib, mapping->present_kib));
    return true;
}

static void read_status(struct gauges *gauges, bool with_mappings, char text[static STATUS_SIZE])
{
    text[0] = '\0';
    if (read_small_file("/proc/self/status", text, STATUS_SIZE) <= 0 || field_after(text, "VmRSS:") < 0)
        return;
    struct mleak_memory *memory = &capture->now.memory;
    int64_t resident_kib = field_after(text, "VmRSS:"), peak_kib = field_after(text, "VmHWM:");
    if (field_after(text, "RssAnon:") >= 0) {
        memory->anonymous = 1024.0f * (float)field_after(text, "RssAnon:");
        memory->file = 1024.0f * (float)field_after(text, "RssFile:");
        memory->shared = 1024.0f * (float)field_after(text, "RssShmem:");
    } else { /* gVisor gives only the sum */
        if (with_mappings) {
            memory->file = 0;
            maps_visit(true, add_file_pages, &memory->file);
        }
        memory->anonymous = MAX(1024.0f * (float)resident_kib - memory->file, 0);
    }
    capture->peak_resident = MAX(capture->peak_resident, 1024 * (uint64_t)MAX(peak_kib, resident_kib));
    if (gauges->importing) {
        memory->startup += memory->anonymous - gauges->anonymous_before_import;
        gauges->anonymous_before_import = memory->anonymous;
    }
}

static void read_status_quickly(void *gauges)
{
    char status[STATUS_SIZE];
    read_status(gauges, false, status);
}

void gauges_note_import(struct gauges *gauges, bool beginning)
{
    run_on_side_stack(read_status_quickly, gauges);
    gauges->importing = beginning;
    gauges->anonymous_before_import = capture->now.memory.anonymous;
}

/* A forked child's copies show in no total but the private share of its anonymous memory. */
static void read_copied(struct gauges *gauges)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_SELF, &usage);
    int64_t page = getpagesize(), faults = usage.ru_minflt - gauges->faults_at_copy_reading;
    struct mleak_memory *memory = &capture->now.memory;
    if (gauges->shared_at_fork < 0)
        gauges->shared_at_fork = (int64_t)memory->anonymous;
    if (faults < MAX(FAULTS_PER_COPY_READING, gauges->shared_at_fork / page / 32) ||
        !(gauges->last || can_afford(gauges, gauges->spent_on_copies, FIRST_COPY_ALLOWANCE_NS)))
        return;
    char text[4096];
    struct stopwatch start = stopwatch_start();
    if (read_small_file("/proc/self/smaps_rollup", text, sizeof text) > 0) {
        int64_t shared = 1024 * field_after(text, "Shared_Dirty:") - (int64_t)memory->shared;
        /* Pages also stop being shared when either side frees them. A copy takes a fault, and frees nothing.
         */
        int64_t unshared = MIN(gauges->shared_at_fork, (int64_t)memory->anonymous) - MAX(shared, 0);
        memory->copied = MAX(MIN((float)unshared, memory->copied + (float)(faults * page)), 0);
    }
    gauges->faults_at_copy_reading = usage.ru_minflt;
    gauges->spent_on_copies += stopwatch_ns(start);
}

static void read_limits(struct gauges *gauges)
{
    struct rlimit descriptors;
    char text[32];
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        capture->descriptor_limit = descriptors.rlim_cur;
    /* It takes several files, which a brief and small process is spared. */
    if (!capture->memory_limit && (gauges->last_read - gauges->started >= LONGEST_GAP_NS ||
                                   capture->totals[MLEAK_HEAP].peak > (int64_t)capture->floor_bytes))
        capture->memory_limit = memory_limit();
    if (gauges->last_limits_read && gauges->last_read - gauges->last_limits_read < LONGEST_GAP_NS)
        return;
    gauges->last_limits_read = gauges->last_read;
    if (read_small_file("/proc/sys/vm/max_map_count", text, sizeof text) > 0)
        capture->mapping_limit = strtoull(text, NULL, 10);
    int64_t kills = cgroup_oom_kills();
    /* The process may be running on for a moment after the kill that is meant for it. */
    static int64_t previous = -1;
    capture->oom_kills = previous < 0 ? kills : previous;
    previous = kills;
}

/* The first reading after a silence is all that tells what happened in it, and a teardown may follow at once.
 */
static void store_in_sample(struct gauges *gauges)
{
    const struct mleak_memory *memory = &capture->now.memory;
    struct mleak_sample *sample = &capture->samples[capture->sample_count - 1];
    bool ends_silence = sample > capture->samples &&
                        (sample->tick - sample[-1].tick) >> capture->epoch_shift >= MLEAK_SILENT_EPOCHS;
    if (!ends_silence || sample->tick != gauges->stored_tick ||
        memory->anonymous >= sample->memory.anonymous) {
        sample->memory = *memory;
        sample->memory_read_ns = capture->now.memory_read_ns;
        sample->heap_read_ns = capture->now.heap_read_ns;
    }
    gauges->stored_tick = sample->tick;
}

struct request {
    struct gauges *gauges;
    const struct heap_statistics *heap;
};

static void read_all(void *request)
{
    struct gauges *gauges = ((struct request *)request)->gauges;
    const struct heap_statistics *heap = ((struct request *)request)->heap;
    struct mleak_memory *memory = &capture->now.memory;
    struct stopwatch start = stopwatch_start();
    uint64_t copies_before = gauges->spent_on_copies;
    gauges->epoch_of_read = gauges->clock->epochs.begun;
    gauges->last_read = time_ns(CLOCK_MONOTONIC);
    capture->now.memory_read_ns = capture->now.wall_ns;
    if (heap && heap->known) {
        capture->now.heap_read_ns = capture->now.wall_ns;
        memory->heap_used = (float)heap->used;
        memory->heap_retained = (float)heap->retained;
        capture->flags |= MLEAK_IMAGE_HEAP_STATISTICS;
    }
    char status[STATUS_SIZE];
    read_status(gauges, true, status);
    raise_level(&gauges->earns_read);
    ranges_measure(gauges->ranges, gauges->last_read + MEASURING_NS);
    shm_table_measure(gauges->shm, time_ns(CLOCK_MONOTONIC) + MEASURING_NS);
    peaks_offer_status(status);
    memory->mapped = (float)gauges->ranges->private_bytes;
    memory->object_arenas = (float)MAX(gauges_object_arenas(), 0);
    memory->tracker = (float)vectors_total_size();
    if (capture->flags & MLEAK_IMAGE_FORKED && !gauges->has_copy)
        read_copied(gauges);
    read_limits(gauges);
    store_in_sample(gauges);
    uint64_t cost = stopwatch_ns(start) + (heap ? heap->cost_ns : 0);
    spend(gauges, cost - (gauges->spent_on_copies - copies_before));
    /* It paces itself, and must not take from the budget that a short run needs for its readings. */
    libraries_survey(&gauges->libraries, field_after(status, "VmLib:"), gauges->last);
    work_clock_discount(gauges->clock, stopwatch_ns(start) + (heap ? heap->cost_ns : 0));
    capture_flush(false);
}

void gauges_read(struct gauges *gauges, const struct heap_statistics *heap)
{
    run_on_side_stack(read_all, &(struct request){gauges, heap});
}

void gauges_read_last(struct gauges *gauges)
{
    gauges->last = true;
    gauges_read(gauges, NULL);
}

struct unmapping {
    struct gauges *gauges;
    uintptr_t start;
    size_t length;
};

static void measure_unmapping(void *argument)
{
    const struct unmapping *unmapping = argument;
    struct stopwatch start = stopwatch_start();
    ranges_measure_one(unmapping->gauges->ranges, unmapping->start, unmapping->length);
    peaks_look();
    work_clock_discount(unmapping->gauges->clock, stopwatch_ns(start));
}

void gauges_before_unmapping(struct gauges *gauges, uintptr_t start, size_t length)
{
    uint64_t now = gauges->clock->last_event;
    if (peaks_would_notice(length) && now >= gauges->last_unmapping + BETWEEN_UNMAPPINGS_NS) {
        gauges->last_unmapping = now;
        run_on_side_stack(measure_unmapping, &(struct unmapping){gauges, start, length});
    }
    if (gauges_are_due(gauges, false))
        gauges_read(gauges, NULL);
}

static void measure_ranges(void *argument)
{
    struct gauges *gauges = argument;
    struct stopwatch start = stopwatch_start();
    ranges_measure(gauges->ranges, start.wall + MEASURING_NS);
    work_clock_discount(gauges->clock, stopwatch_ns(start));
}

void gauges_measure_ranges(struct gauges *gauges)
{
    run_on_side_stack(measure_ranges, gauges);
}
