#include "reports/load/outcomes.h"

#define LARGEST_FIGURE ((uint64_t)1 << 62)

struct entry {
    uint64_t key;
    const struct mleak_outcome *outcome;
};

bool start_is_sound(const struct mleak_start *start)
{
    return start->obstacle < MLEAK_OBSTACLE_COUNT && memchr(start->program, 0, sizeof start->program);
}

bool outcome_is_sound(const struct mleak_outcome *outcome)
{
    return outcome->end <= MLEAK_END_SIGNALLED && outcome->status >= 0 && outcome->status <= UINT8_MAX &&
           outcome->peak_resident < LARGEST_FIGURE;
}

char *add_child_note(struct run *run, const void *bytes, size_t length)
{
    struct mleak_child note = {0};
    memcpy(&note, bytes, MIN(length, sizeof note));
    if (memcmp(note.magic, MLEAK_CHILD_MAGIC, sizeof note.magic) != 0)
        return g_strdup("not an mleak child note");
    if (note.version > MLEAK_CHILD_VERSION)
        return g_strdup("written by a newer mleak");
    if (length != sizeof note || !start_is_sound(&note.start) || !outcome_is_sound(&note.outcome))
        return g_strdup("corrupt: the child note makes no sense");
    g_array_append_val(run->child_notes, note);
    return NULL;
}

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

GArray *index_outcomes(struct run *run)
{
    GArray *index = g_array_new(false, false, sizeof(struct entry));
    FOR_EACH (const struct image, image, run->images) {
        FOR_EACH (const struct mleak_outcome, outcome, image->outcomes) {
            struct entry entry = {pid_key(image->header->machine, outcome->pid, image->header->pid), outcome};
            g_array_append_val(index, entry);
        }
    }
    for (guint i = 0; i < run->child_notes->len; i++) {
        const struct mleak_child *note = &g_array_index(run->child_notes, struct mleak_child, i);
        /* A copy, as the notes move when more are added. */
        struct entry entry = {
            pid_key(note->machine, note->outcome.pid, 0),
            memcpy(run_allocate(run, sizeof note->outcome), &note->outcome, sizeof note->outcome)};
        g_array_append_val(index, entry);
    }
    g_array_sort(index, compare_entries);
    return index;
}

const struct mleak_outcome *outcome_of(const GArray *index, uint64_t key, uint64_t since_ns)
{
    const struct entry *entries = (const struct entry *)index->data;
    guint low = 0;
    for (guint high = index->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (compare_entry(&entries[middle], key, since_ns - MIN(since_ns, LONGEST_BIRTH_NS)) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    const struct mleak_outcome *latest = NULL;
    for (; low < index->len && entries[low].key == key; low++) {
        const struct mleak_outcome *outcome = entries[low].outcome;
        if (outcome->end && outcome->noticed_ns >= since_ns)
            return outcome;
        latest = outcome->end ? NULL : outcome;
    }
    return latest;
}
