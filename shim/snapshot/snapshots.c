#include "shim/snapshot/snapshots.h"

#include "common/system.h"
#include "shim/base/arch.h"
#include "shim/base/maps.h"
#include "shim/base/side_stack.h"
#include "shim/base/stopwatch.h"
#include "shim/snapshot/stores.h"
#include "shim/snapshot/supervisor.h"
#include "shim/tables/failures.h"

#include <sys/mman.h>
#include <unistd.h>

#define SECOND ((uint64_t)1000000000)

#define LONGEST_WAIT_AT_EXIT_NS (READER_NS + SECOND / 2)
#define LOOK_AGAIN_NS (SECOND / 500)
#define RETRY_NS (2 * SECOND)

enum { SUPERVISORS = 2 };

void snapshots_start(struct snapshots *snapshots, struct gauges *gauges, struct tables tables)
{
    *snapshots = (struct snapshots){.clock = gauges->clock, .gauges = gauges, .tables = tables};
    supervisors_usage = (struct rusage){0};
    growth_start();
    stores_stop_watching();
}

static bool find_unsafe_library(const struct mapping *mapping, void *found)
{
    /* They hand pages to devices, and a copy may lack those pages or take them from under the device. */
    static const char *const names[] = {"/libcuda.so", "/dev/nvidia", "/dev/kfd", "/dev/infiniband",
                                        /* A wheel puts a hash after these. */
                                        "/libamdhip64", "/libibverbs", "/libfabric"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        *(bool *)found |= strstr(mapping->path, names[i]) != NULL;
    return !*(bool *)found;
}

static bool may_be_copied(int64_t size, int64_t spare)
{
    bool unsafe = false;
    return budget_allows_copy(size, spare) && maps_visit(false, find_unsafe_library, &unsafe) && !unsafe;
}

static void note_result(enum snapshot_result result)
{
    capture->flags |= result == SNAPSHOT_NO_ROOM  ? MLEAK_IMAGE_SNAPSHOT_NO_ROOM
                      : result == SNAPSHOT_FAILED ? MLEAK_IMAGE_SNAPSHOT_FAILED
                                                  : 0;
}

/* Returns how many are left. */
static int reap(struct snapshots *snapshots)
{
    int left = 0, before = 0;
    for (int i = 0; snapshots->supervisors && i < SUPERVISORS; i++) {
        struct supervisor *supervisor = &snapshots->supervisors[i];
        if (!supervisor->pid)
            continue;
        before++;
        uint64_t cost = supervisor_reap(supervisor);
        if (supervisor->pid) {
            left++;
            continue;
        }
        budget_charge_reader(&snapshots->budget, cost);
        note_result(supervisor->result);
        links_watch(supervisor->link_size);
    }
    budget_note_faults(&snapshots->budget, before);
    snapshots->readers = left;
    snapshots->gauges->has_copy = left;
    return left;
}

/* Returns false if the job was asked to stop, or if this is now a child that a signal handler has forked. The
 * clock is not read, since the job may be suspended meanwhile. */
static bool wait_for_all(struct snapshots *snapshots, uint64_t patience_ns)
{
    struct supervisor *both = snapshots->supervisors;
    bool interrupted = false;
    for (uint64_t waited = 0; reap(snapshots);) {
        for (int i = 0; i < SUPERVISORS; i++)
            if (interrupted || waited >= patience_ns)
                supervisor_cancel(&both[i]);
        waited += supervisor_await(&both[!both[0].pid]);
        interrupted |= (side_stack_deliver_signals() & REQUESTS_TO_STOP) != 0;
        if (getpid() != capture->pid) {
            snapshots->supervisors = NULL; /* which are still the parent's */
            return false;
        }
    }
    return !interrupted;
}

struct occasion {
    struct snapshots *snapshots;
    uintptr_t stack_pointer;
    enum snapshot_cause cause;
    const struct mleak_pool *refuser;
    enum snapshot_result result;
};

static bool cannot_wait(const struct occasion *occasion)
{
    return occasion->cause == SNAPSHOT_DEMANDED || occasion->cause == SNAPSHOT_OF_REFUSAL;
}

/* SNAPSHOT_READ also stands for a reading that has yet to end. */
static enum snapshot_result take(const struct occasion *occasion)
{
    struct snapshots *snapshots = occasion->snapshots;
    int64_t size = (int64_t)capture->now.memory.anonymous, spare = spare_memory();
    uint64_t reader_bytes = budget_reader_bytes(size, spare);
    if (!reader_bytes)
        return SNAPSHOT_NO_ROOM;
    if (!capture->memory_limit) /* which a keeper's bound is set against */
        capture->memory_limit = memory_limit();
    bool frozen = may_be_copied(size, spare), is_demanded = cannot_wait(occasion);
    if ((!frozen || is_demanded) && !wait_for_all(snapshots, READER_NS))
        return SNAPSHOT_CANCELLED;
    if (!snapshots->supervisors)
        snapshots->supervisors = raw_map(NULL, SUPERVISORS * sizeof(struct supervisor),
                                         PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    struct mleak_snapshot *request =
        snapshots->supervisors
            ? request_make(&snapshots->tables, &snapshots->spread, occasion->cause, occasion->refuser)
            : NULL;
    if (!request)
        return SNAPSHOT_FAILED;
    if (!request->is_census) {
        growth_news = SITE_BEGINS_TO_GROW;
        spread_note_snapshot(&snapshots->spread);
    }
    request->stack_pointer = occasion->stack_pointer;
    request->most_bytes = reader_bytes;
    request->most_ns = READER_NS;
    int slot = snapshots->newest = snapshots->supervisors[0].pid != 0;
    struct supervisor *supervisor = &snapshots->supervisors[slot];
    bool started = supervisor_start(supervisor, request, frozen, &snapshots->supervisors[!slot]),
         waits = started && (!frozen || is_demanded);
    snapshots->clock->job_was_copied |= started && frozen;
    if (started && !frozen)
        snapshots->budget.waited_at = capture->now.tick;
    if (waits)
        wait_for_all(snapshots, (is_demanded ? WALL_PER_PROCESSOR_TIME : 2) * READER_NS);
    request_free(request);
    return waits ? supervisor->result : started ? SNAPSHOT_READ : SNAPSHOT_FAILED;
}

static bool is_due(const struct snapshots *snapshots)
{
    return growth_news >= SITE_HAS_DOUBLED && !snapshots->paused && !snapshots->clock->paused &&
           budget_allows(&snapshots->budget, growth_news, MIN(snapshots->readers, SUPERVISORS - 1));
}

/* Behind a slow reader, a short job would otherwise be left with two snapshots of its first steps. */
static void drop_waiting_copy(struct snapshots *snapshots)
{
    /* If the older is over, the newer has begun to be read, and room is about to be made anyway. */
    int older = !snapshots->newest,
        leaving = supervisor_is_over(&snapshots->supervisors[older]) ? older : !older;
    supervisor_cancel(&snapshots->supervisors[leaving]);
    while (reap(snapshots) == SUPERVISORS)
        supervisor_await(&snapshots->supervisors[leaving]);
}

static void take_and_charge(void *argument)
{
    struct occasion *occasion = argument;
    struct snapshots *snapshots = occasion->snapshots;
    struct stopwatch start = stopwatch_start();
    if (occasion->cause == SNAPSHOT_OF_GROWTH && snapshots->readers == SUPERVISORS) {
        drop_waiting_copy(snapshots);
        occasion->cause = SNAPSHOT_IN_PLACE_OF_ONE;
    }
    note_result(occasion->result = take(occasion));
    snapshots->budget.spent_ns += stopwatch_ns(start);
    if (occasion->result != SNAPSHOT_READ)
        snapshots->next_look = time_ns(CLOCK_MONOTONIC) + RETRY_NS;
    reap(snapshots);
}

static void look(void *argument)
{
    struct occasion *occasion = argument;
    struct snapshots *snapshots = occasion->snapshots;
    reap(snapshots);
    if (cannot_wait(occasion) || is_due(snapshots))
        work_clock_stand_still(snapshots->clock, take_and_charge, occasion);
}

static enum snapshot_result look_from_here(struct snapshots *snapshots, enum snapshot_cause cause,
                                           const struct mleak_pool *refuser)
{
    __builtin_unwind_init(); /* puts the callers' registers on the stack */
    struct registers here;
    read_registers(&here);
    struct occasion occasion = {snapshots, here.sp, cause, refuser, SNAPSHOT_FAILED};
    /* A vfork child would leave its parent a child that is not its own, and so would a thread beside an exec.
     */
    if (capture->flags & MLEAK_IMAGE_SNAPSHOTS && !work_has_ended() && capture->end == MLEAK_END_NONE &&
        getpid() == capture->pid)
        run_on_side_stack(look, &occasion);
    return occasion.result;
}

SLOW_PATH void snapshots_note_request(struct snapshots *snapshots)
{
    enum growth_news news = spread_note_request(&snapshots->spread);
    if (capture->flags & MLEAK_IMAGE_SNAPSHOTS)
        growth_news = MAX(growth_news, news);
}

SLOW_PATH void snapshots_look(struct snapshots *snapshots)
{
    /* Building a model looks like growth, and a lazy import that follows it fills thousands of containers. */
    if (growth_goes_on() && !snapshots->gauges->importing)
        stores_watch();
    else
        stores_stop_watching();
    /* A site that goes on growing calls again. */
    if (budget_is_kept_for_later(&snapshots->budget))
        growth_news = MIN(growth_news, SITE_BEGINS_TO_GROW);
    if (snapshots->gauges->has_copy || is_due(snapshots)) {
        snapshots->next_look = snapshots->clock->last_event + LOOK_AGAIN_NS;
        look_from_here(snapshots, SNAPSHOT_OF_GROWTH, NULL);
    }
}

bool snapshots_take_now(struct snapshots *snapshots)
{
    return look_from_here(snapshots, SNAPSHOT_DEMANDED, NULL) == SNAPSHOT_READ;
}

void snapshots_take_census(struct snapshots *snapshots, const struct mleak_pool *refuser)
{
    uint64_t hash = 0, bytes = 0;
    for (const struct mleak_site *site = NULL; (site = capture_next(MLEAK_RECORD_SITE, site));) {
        if (site_competes_with(site, refuser)) {
            hash = mleak_mix(hash + REF_OF(site), (uint64_t)site->bytes);
            bytes += (uint64_t)site->bytes;
        }
    }
    if (bytes < capture->floor_bytes || hash == snapshots->last_census || snapshots->paused ||
        !budget_allows(&snapshots->census_budget, SITE_HAS_GROWN, 0))
        return;
    struct budget of_growth = snapshots->budget;
    snapshots->budget = snapshots->census_budget;
    if (look_from_here(snapshots, SNAPSHOT_OF_REFUSAL, refuser) == SNAPSHOT_READ)
        snapshots->last_census = hash;
    snapshots->census_budget = snapshots->budget;
    snapshots->budget = of_growth;
}

struct ending {
    struct snapshots *snapshots;
    uint64_t patience_ns;
};

static void wait_to_end(void *ending)
{
    wait_for_all(((struct ending *)ending)->snapshots, ((struct ending *)ending)->patience_ns);
}

static void finish(void *ending)
{
    if (work_has_ended())
        wait_to_end(ending);
    else
        work_clock_stand_still(((struct ending *)ending)->snapshots->clock, wait_to_end, ending);
}

void snapshots_finish(struct snapshots *snapshots, bool patiently)
{
    if (snapshots->gauges->has_copy && getpid() == capture->pid)
        run_on_side_stack(finish, &(struct ending){snapshots, patiently ? LONGEST_WAIT_AT_EXIT_NS : 0});
}

void snapshots_abandon(struct snapshots *snapshots)
{
    struct supervisor *both = snapshots->supervisors;
    for (int i = 0; both && i < SUPERVISORS; i++)
        supervisor_abandon(&both[i]);
}
