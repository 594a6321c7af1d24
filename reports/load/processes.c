#include "reports/load/processes.h"

#include "common/system.h"
#include "reports/load/outcomes.h"
#include "reports/load/scheduled_ends.h"

#include <signal.h>

/* A process on another machine can only be judged by how lately it wrote. */
#define LONGEST_SILENCE_NS ((uint64_t)60 * 1000000000)

bool is_running(const struct image *image)
{
    static uint64_t this_machine;
    if (!this_machine)
        this_machine = machine_identity();
    if (image->end == MLEAK_END_EXITED || image->end == MLEAK_END_SIGNALLED)
        return false;
    if (image->machine == this_machine)
        return image->process_start && process_start_time(image->pid) == image->process_start;
    return image->end == MLEAK_END_NONE && time_ns(CLOCK_REALTIME) < last_seen_ns(image) + LONGEST_SILENCE_NS;
}

static int compare_starts(gconstpointer first, gconstpointer second)
{
    uint64_t one = (*(struct image *const *)first)->started_ns,
             other = (*(struct image *const *)second)->started_ns;
    return (one > other) - (one < other);
}

static void *key_for(uint64_t machine, int pid)
{
    return GSIZE_TO_POINTER(pid_key(machine, pid, 0));
}

static struct process *add_process(struct run *run, const struct image *image, struct process *parent)
{
    struct process *process = g_new(struct process, 1);
    *process =
        (struct process){.parent = parent, .children = g_ptr_array_new(), .started_ns = image->started_ns};
    g_ptr_array_add(run->processes, process);
    if (parent)
        g_ptr_array_add(parent->children, process);
    return process;
}

/* `latest` maps a pid to its most recent user, since pids are reused. */
static void place_image(struct run *run, struct image *image, GHashTable *latest)
{
    struct process *process = g_hash_table_lookup(latest, key_for(image->machine, image->pid));
    if (process && process->image->process_start == image->process_start && !image->is_forked) {
        image->origin = process->image;
    } else {
        struct process *parent = g_hash_table_lookup(latest, key_for(image->machine, image->parent_pid));
        process = add_process(run, image, parent);
        image->origin = parent ? parent->image : NULL;
        g_hash_table_insert(latest, key_for(image->machine, image->pid), process);
    }
    image->process = process;
    process->image = image;
    process->is_root |= image->is_root;
    process->peak_resident = MAX(process->peak_resident, image->peak_resident);
    process->duration_ns = last_seen_ns(image) - process->started_ns;
}

/* Maps a pid to the deaths of its users. */
static GHashTable *index_deaths(GPtrArray *deaths)
{
    GHashTable *by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    FOR_EACH (struct death, death, deaths) {
        void *key = key_for(death->machine, death->pid);
        GSList *others = g_hash_table_lookup(by_pid, key);
        g_hash_table_steal(by_pid, key);
        g_hash_table_insert(by_pid, key, g_slist_prepend(others, death));
    }
    return by_pid;
}

static const struct death *death_of(const struct image *image, GHashTable *deaths)
{
    const struct death *earliest = NULL;
    for (GSList *at = g_hash_table_lookup(deaths, key_for(image->machine, image->pid)); at; at = at->next) {
        const struct death *death = at->data;
        if (death->noticed_ns >= image->started_ns && (!earliest || death->noticed_ns < earliest->noticed_ns))
            earliest = death;
    }
    return earliest;
}

static void settle_end(struct process *process, GHashTable *deaths)
{
    const struct image *image = process->image;
    const struct death *death = image->end == MLEAK_END_EXITED ? NULL : death_of(image, deaths);
    process->untraced_exec = image->end == MLEAK_END_REPLACED;
    process->status = -1;
    if (death) {
        process->end = END_KILLED;
        process->signal = death->signal;
        process->out_of_memory =
            death->signal == SIGKILL && image->oom_kills >= 0 && death->oom_kills > image->oom_kills;
    } else if (image->end == MLEAK_END_EXITED) {
        process->end = END_EXITED;
        process->status = image->status;
    } else if (process->outcome && process->outcome->end == MLEAK_END_EXITED) {
        process->end = END_EXITED;
        process->status = process->outcome->status;
    } else if (image->running) {
        process->end = END_RUNNING;
    } else if (image->end == MLEAK_END_SIGNALLED) {
        process->end = END_KILLED;
        process->signal = image->status;
    } else {
        bool exits_unseen = image->can_exit_unseen || has_loss(image, MLEAK_LOSS_CONFINED);
        process->end = process->untraced_exec ? END_EXITED : exits_unseen ? END_UNKNOWN : END_KILLED;
    }
}

static uint64_t inherited_peak(const struct process *process)
{
    uint64_t peak = 0;
    for (const struct image *image = process->image->origin; image; image = image->origin)
        peak = MAX(peak, image->peak_resident);
    return peak;
}

/* A process that was ended from outside took no last reading, but its parent heard of its peak. The kernel
 * gives the highest of its own, its ancestors' and its children's, so the figure must stand well above those.
 */
static void take_parents_figures(struct process *process)
{
    const struct outcome *outcome = process->outcome;
    const struct image *image = process->image;
    if (!outcome || !outcome->end || image->end != MLEAK_END_NONE)
        return;
    uint64_t others = inherited_peak(process);
    FOR_EACH (const struct outcome, child, image->outcomes)
        others = MAX(others, child->peak_resident);
    if (outcome->peak_resident > MAX(process->peak_resident, 2 * others))
        process->peak_resident = outcome->peak_resident;
    process->duration_ns = MAX(process->duration_ns, outcome->noticed_ns - process->started_ns);
}

void sort_images(struct run *run)
{
    g_ptr_array_sort(run->images, compare_starts);
}

void build_processes(struct run *run, const GArray *outcomes)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL), deaths = index_deaths(run->deaths);
    FOR_EACH (struct image, image, run->images)
        place_image(run, image, latest);
    FOR_EACH (struct process, process, run->processes) {
        const struct image *image = process->image;
        process->outcome = outcome_of(outcomes, pid_key(image->machine, image->pid, 0), image->started_ns);
        settle_end(process, deaths);
        take_parents_figures(process);
    }
    settle_scheduled_processes(run);
    FOR_EACH (const struct process, process, run->processes)
        run->running |= process->end == END_RUNNING;
}
