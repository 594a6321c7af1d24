#include "heap/live/target.h"

#include "common/system.h"
#include "cpython/roots.h"
#include "heap/live/pointer_pages.h"
#include "heap/live/procfs.h"
#include "heap/live/sleepers.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* The last attempt at a pause leaves no thread asleep. */
enum { ATTEMPTS = 4, RETRY_US = 2000 };

/* Of processor time for one snapshot, nearly all of it after the pause. */
#define MOST_NS UINT64_C(60000000000)

/* Shares of the free memory: the job is growing, and must not die of being looked at. */
static const double ROOM_FOR_COPY = 0.4, ROOM_FOR_ALL = 0.6;

static int open_in_proc(int pid, const char *name)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/%s", pid, name);
    return open(path, O_RDONLY | O_CLOEXEC);
}

int target_open(struct target *target, int pid)
{
    *target = (struct target){pid, .page_map = -1, .started = process_start_time(pid)};
    target->memory = open_in_proc(pid, "mem");
    if (target->memory < 0)
        return errno == ENOENT ? ESRCH : errno;
    target->page_map = open_in_proc(pid, "pagemap");
    return 0;
}

void target_close(struct target *target)
{
    if (target->memory >= 0)
        close(target->memory);
    if (target->page_map >= 0)
        close(target->page_map);
    g_clear_pointer(&target->inventory, inventory_free);
    target->memory = target->page_map = -1;
}

/* The descriptor stays with the memory that it was opened on, and reads as empty after an exit or an exec. */
bool target_is_alive(const struct target *target)
{
    char byte;
    return pread(target->memory, &byte, 1, 0) != 0 && process_start_time(target->pid) == target->started;
}

/* All that one pause yields. */
struct reading {
    struct page_copy *copy;
    struct job_facts facts;
    GArray *examples, *stack_pointers;
    struct job *job;
    struct inventory *inventory;
    struct live_snapshot *snapshot;
    bool is_searched;
};

void live_snapshot_free(struct live_snapshot *snapshot)
{
    g_array_unref(snapshot->threads);
    g_clear_pointer(&snapshot->files, g_ptr_array_unref);
    g_ptr_array_unref(snapshot->examples);
    suspects_clear(&snapshot->suspects);
    g_free(snapshot);
}

static void reading_clear(struct reading *reading)
{
    job_close(reading->job);
    memory_close(reading->facts.memory);
    page_copy_free(reading->copy);
    g_array_unref(reading->facts.origins);
    g_array_unref(reading->facts.seeds);
    g_array_unref(reading->examples);
    g_array_unref(reading->stack_pointers);
    g_clear_pointer(&reading->inventory, inventory_free);
    g_clear_pointer(&reading->snapshot, live_snapshot_free);
}

static void open_job(const struct target *target, const struct snapshot_settings *settings, double room,
                     struct reading *reading)
{
    g_autofree char *maps = proc_read(target->pid, "maps"),
                    *root = g_strdup_printf("/proc/%d/root", target->pid);
    struct memory *memory = memory_open(target->memory, maps ? maps : "");
    /* The first snapshot is only compared with, so it needs no copy. */
    if (target->inventory)
        memory_set_copy(memory, reading->copy);
    memory_set_page_map(memory, target->page_map);
    memory_set_root(memory, root);
    reading->examples = g_array_new(false, false, sizeof(uintptr_t));
    reading->stack_pointers = g_array_new(false, false, sizeof(uintptr_t));
    reading->facts = (struct job_facts){memory,
                                        .own = settings->own,
                                        .stack_pointers = reading->stack_pointers,
                                        .origins = live_origins(),
                                        .seeds = g_array_new(false, false, sizeof(struct seed)),
                                        .most_bytes = (uint64_t)(room * ROOM_FOR_ALL),
                                        .most_ns = MOST_NS};
    reading->snapshot->runtime = identify_runtime(&reading->facts, reading->examples);
    reading->job = job_open(&reading->facts);
}

static bool has_enough_new(const struct inventory *inventory, struct amounts least)
{
    for (int resource = 0; resource < LIVE_RESOURCES; resource++)
        if (inventory->added.of[resource] >= least.of[resource])
            return true;
    return false;
}

static void list_contents(const struct target *target, struct reading *reading)
{
    struct live_snapshot *snapshot = reading->snapshot;
    struct job *job = reading->job;
    snapshot->threads = read_threads(job, target->pid, snapshot->suspects.strings);
    for (guint i = 0; i < snapshot->threads->len; i++) {
        uintptr_t pointer = g_array_index(snapshot->threads, struct live_thread, i).stack_pointer;
        if (pointer)
            g_array_append_val(reading->stack_pointers, pointer);
    }
    reading->inventory = inventory_take(job, target->pid, snapshot->threads, target->inventory);
    snapshot->total = reading->inventory->total;
    snapshot->added = reading->inventory->added;
    snapshot->examples = g_ptr_array_ref(reading->inventory->examples);
    /* A program that has never called glibc's malloc has no heap to find. */
    snapshot->knows_malloc = blocks_know_malloc(job->blocks) ||
                             (snapshot->runtime.malloc == MALLOC_GLIBC && snapshot->runtime.has_libc);
    /* Not so in mimalloc, which free-threaded builds use, and others may be told to. */
    job->facts.objects_are_in_blocks = snapshot->knows_objects =
        job->facts.interpreter &&
        blocks_find(job->blocks, cpython_modules(&job->python, job->facts.interpreter), &(struct block){0});
    snapshot->suspects.is_cut_short = job->malloc_is_too_large;
}

static int read_in_pause(struct target *target, const struct snapshot_settings *settings,
                         GHashTable *sleepers, bool is_last, struct reading *reading)
{
    bool was_stopped = proc_state(target->pid, target->pid) == 'T';
    double room = (double)MAX(memory_headroom(), 0), in_use = proc_memory_in_use(target->pid);
    struct page_copy *copy = page_copy_new(target->memory, (size_t)(room * ROOM_FOR_COPY));
    if (target->inventory)
        page_copy_prepare(copy,
                          (size_t)(target->share_copied ? target->share_copied * in_use
                                                        : guess_pointer_bytes(target->inventory, in_use)));
    sleepers_remove_woken(sleepers, target->pid);
    struct pause pause;
    int error =
        target_is_alive(target) ? pause_begin(&pause, target->pid, sleepers, settings->longest_pause) : ESRCH;
    if (error) {
        page_copy_free(copy);
        return target_is_alive(target) ? error : ESRCH;
    }
    struct live_snapshot *snapshot = g_new(struct live_snapshot, 1);
    *snapshot = (struct live_snapshot){(double)g_get_monotonic_time() / G_USEC_PER_SEC,
                                       .was_stopped = was_stopped, .suspects = suspects_new()};
    *reading = (struct reading){copy, .snapshot = snapshot};
    open_job(target, settings, room, reading);
    list_contents(target, reading);
    snapshot->is_torn = blocks_are_torn(reading->job->blocks) || sleepers_remove_woken(sleepers, target->pid);
    reading->is_searched =
        (is_last || !snapshot->is_torn) && has_enough_new(reading->inventory, settings->least);
    bool is_whole = !reading->is_searched || copy_pointer_pages(reading->job, reading->inventory,
                                                                target->memory, reading->copy, &pause);
    snapshot->is_torn |= sleepers_remove_woken(sleepers, target->pid);
    snapshot->outlasted_pause = !pause_holds(&pause);
    snapshot->had_no_room = !is_whole && !snapshot->outlasted_pause;
    double seconds = pause_end(&pause);
    page_copy_seal(copy);
    if (reading->is_searched && in_use)
        target->share_copied = (double)page_copy_size(copy) / in_use;
    target->pauses++;
    target->all_pauses += seconds;
    target->longest_pause = MAX(target->longest_pause, seconds);
    return 0;
}

/* A thread may be stopped halfway through malloc, and one that was left asleep may wake. */
static int read_untorn(struct target *target, const struct snapshot_settings *settings,
                       struct reading *reading)
{
    g_autoptr(GHashTable) sleepers = sleepers_find(target->pid);
    for (int attempt = 1;; attempt++) {
        if (attempt == ATTEMPTS)
            g_hash_table_remove_all(sleepers);
        int error = read_in_pause(target, settings, sleepers, attempt == ATTEMPTS, reading);
        if (error || attempt == ATTEMPTS || !reading->snapshot->is_torn || reading->snapshot->outlasted_pause)
            return error;
        reading_clear(reading);
        g_usleep(RETRY_US);
    }
}

int target_snapshot(struct target *target, const struct snapshot_settings *settings, bool explains_rest,
                    struct live_snapshot **snapshot)
{
    struct reading reading = {0};
    int error = read_untorn(target, settings, &reading);
    if (error)
        return error;
    if (reading.is_searched) {
        inventory_seed(reading.inventory, target->inventory, settings->least.of[MLEAK_HEAP], reading.job);
        reading.snapshot->files = read_users_files(reading.job, reading.snapshot->suspects.strings);
        find_suspects(reading.job, target->inventory, settings->least, explains_rest,
                      &reading.snapshot->suspects);
    }
    /* Names come from pages that were not copied, so they may be missing if it has ended since. */
    error = target_is_alive(target) ? 0 : ESRCH;
    if (!error) {
        target->python = reading.facts.python;
        g_clear_pointer(&target->inventory, inventory_free);
        target->inventory = g_steal_pointer(&reading.inventory);
        *snapshot = g_steal_pointer(&reading.snapshot);
    }
    reading_clear(&reading);
    return error;
}

static bool read_now(void *target, uintptr_t address, void *into, size_t size)
{
    return pread(((const struct target *)target)->memory, into, size, (off_t)address) == (ssize_t)size;
}

int64_t target_count_items(const struct target *target, const struct suspect *suspect)
{
    struct cpython python = {{read_now, (void *)target}, &target->python};
    bool is_there = suspect->counted &&
                    cpython_type_of(&python, suspect->counted) == suspect->counted_type.address &&
                    cpython_reference_count(&python, suspect->counted);
    return is_there ? cpython_item_count(&python, suspect->counted, &suspect->counted_type) : -1;
}
