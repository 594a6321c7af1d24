#include "reports/load/outcomes.h"

#include "capture/format.h"

struct entry {
    uint64_t key;
    const struct outcome *outcome;
};

uint64_t pid_key(uint64_t machine, int pid, int parent)
{
    return mleak_mix(machine, (uint64_t)(pid < 0 ? parent : 0) << 32 | (uint32_t)pid);
}

static int compare_entry(const struct entry *entry, uint64_t key, uint64_t time_ns)
{
    if (entry->key != key)
        return entry->key < key ? -1 : 1;
    return (entry->outcome->noticed_ns > time_ns) - (entry->outcome->noticed_ns < time_ns);
}

static int compare_entries(gconstpointer first, gconstpointer second)
{
    const struct entry *other = second;
    return compare_entry(first, other->key, other->outcome->noticed_ns);
}

GArray *index_outcomes(const struct run *run)
{
    GArray *index = g_array_new(false, false, sizeof(struct entry));
    FOR_EACH (const struct image, image, run->images) {
        FOR_EACH (const struct outcome, outcome, image->outcomes) {
            struct entry entry = {pid_key(image->machine, outcome->pid, image->pid), outcome};
            g_array_append_val(index, entry);
        }
    }
    FOR_EACH (const struct child_note, note, run->child_notes) {
        struct entry entry = {pid_key(note->machine, note->outcome.pid, 0), &note->outcome};
        g_array_append_val(index, entry);
    }
    g_array_sort(index, compare_entries);
    return index;
}

const struct outcome *outcome_of(const GArray *index, uint64_t key, uint64_t since_ns)
{
    const struct entry *entries = (const struct entry *)index->data;
    guint low = 0;
    for (guint high = index->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (compare_entry(&entries[middle], key, since_ns - MIN(since_ns, LONGEST_STARTUP_NS)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct outcome *latest = NULL;
    for (; low < index->len && entries[low].key == key; low++) {
        const struct outcome *outcome = entries[low].outcome;
        if (outcome->end && outcome->noticed_ns >= since_ns)
            return outcome;
        latest = outcome->end ? NULL : outcome;
    }
    return latest;
}
