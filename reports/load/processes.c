#include "reports/load/processes.h"

#include "common/system.h"

#include <signal.h>

/* A process on another machine can only be judged by how lately it wrote. */
#define LONGEST_SILENCE_NS ((uint64_t)60 * 1000000000)

bool is_running(const struct mleak_header *header)
{
    static uint64_t this_machine;
    if (!this_machine)
        this_machine = machine_identity();
    if (header->end == MLEAK_END_EXITED || header->end == MLEAK_END_SIGNALLED)
        return false;
    if (header->machine == this_machine)
        return header->process_start && process_start_time(header->pid) == header->process_start;
    return header->end == MLEAK_END_NONE &&
           time_ns(CLOCK_REALTIME) < header->started_ns + header->now.wall_ns + LONGEST_SILENCE_NS;
}

static int compare_starts(gconstpointer first, gconstpointer second)
{
    uint64_t one = (*(struct image *const *)first)->header->started_ns,
             other = (*(struct image *const *)second)->header->started_ns;
    return (one > other) - (one < other);
}

static void *key_for(uint64_t machine, int pid)
{
    return GSIZE_TO_POINTER(mleak_mix(machine, (uint64_t)pid));
}

static struct process *add_process(struct run *run, const struct mleak_header *header, struct process *parent)
{
    struct process *process = g_new(struct process, 1);
    *process =
        (struct process){.parent = parent, .children = g_ptr_array_new(), .started_ns = header->started_ns};
    g_ptr_array_add(run->processes, process);
    if (parent)
        g_ptr_array_add(parent->children, process);
    return process;
}

/* `latest` maps a pid to its most recent user, since pids are reused. */
static void place_image(struct run *run, struct image *image, GHashTable *latest)
{
    const struct mleak_header *header = image->header;
    struct process *process = g_hash_table_lookup(latest, key_for(header->machine, header->pid));
    if (process && process->image->header->process_start == header->process_start &&
        !(header->flags & MLEAK_IMAGE_FORKED)) {
        image->origin = process->image;
    } else {
        struct process *parent = g_hash_table_lookup(latest, key_for(header->machine, header->parent_pid));
        process = add_process(run, header, parent);
        image->origin = parent ? parent->image : NULL;
        g_hash_table_insert(latest, key_for(header->machine, header->pid), process);
    }
    image->process = process;
    process->image = image;
    process->peak_resident = MAX(process->peak_resident, header->peak_resident);
    process->duration_ns = header->started_ns + header->now.wall_ns - process->started_ns;
}

/* Maps a pid to the deaths of its users. */
static GHashTable *index_deaths(const GArray *deaths)
{
    GHashTable *by_pid = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_slist_free);
    for (guint i = 0; i < deaths->len; i++) {
        struct mleak_death *death = &g_array_index(deaths, struct mleak_death, i);
        void *key = key_for(death->machine, death->pid);
        GSList *others = g_hash_table_lookup(by_pid, key);
        g_hash_table_steal(by_pid, key);
        g_hash_table_insert(by_pid, key, g_slist_prepend(others, death));
    }
    return by_pid;
}

static const struct mleak_death *death_of(const struct mleak_header *header, GHashTable *deaths)
{
    const struct mleak_death *earliest = NULL;
    for (GSList *at = g_hash_table_lookup(deaths, key_for(header->machine, header->pid)); at; at = at->next) {
        const struct mleak_death *death = at->data;
        if (death->noticed_ns >= header->started_ns &&
            (!earliest || death->noticed_ns < earliest->noticed_ns))
            earliest = death;
    }
    return earliest;
}

static void settle_end(struct process *process, GHashTable *deaths)
{
    const struct mleak_header *header = process->image->header;
    const struct mleak_death *death = header->end == MLEAK_END_EXITED ? NULL : death_of(header, deaths);
    process->untraced_exec = header->end == MLEAK_END_REPLACED;
    if (death) {
        process->end = END_KILLED;
        process->signal = death->signal;
        process->out_of_memory =
            death->signal == SIGKILL && header->oom_kills >= 0 && death->oom_kills > header->oom_kills;
    } else if (process->image->running) {
        process->end = END_RUNNING;
    } else {
        process->end = header->end == MLEAK_END_EXITED || process->untraced_exec ? END_EXITED : END_KILLED;
        process->signal = header->end == MLEAK_END_SIGNALLED ? header->status : 0;
    }
}

void build_processes(struct run *run)
{
    g_autoptr(GHashTable) latest = g_hash_table_new(NULL, NULL), deaths = index_deaths(run->deaths);
    g_ptr_array_sort(run->images, compare_starts);
    FOR_EACH (struct image, image, run->images)
        place_image(run, image, latest);
    FOR_EACH (struct process, process, run->processes) {
        settle_end(process, deaths);
        run->running |= process->end == END_RUNNING;
    }
}
