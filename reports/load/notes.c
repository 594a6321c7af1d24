#include "reports/load/notes.h"

#include "common/folder.h"
#include "common/outcome.h"
#include "common/system.h"
#include "reports/load/children.h"

static long read_note(const char *path, char *bytes, size_t size)
{
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ? read_small_file(path, bytes, size) : -1;
}

static void add_death(struct run *run, const struct mleak_death *stored)
{
    struct death death = {.machine = stored->machine,
                          .noticed_ns = stored->noticed_ns,
                          .pid = stored->pid,
                          .signal = stored->signal,
                          .oom_kills = stored->oom_kills};
    run_keep(run, run->deaths, &death, sizeof death);
    g_byte_array_append(run->death_files, (const guint8 *)stored, sizeof *stored);
}

char *load_death_note(struct run *run, const char *path)
{
    struct mleak_death stored;
    char bytes[sizeof stored + 2];
    long length = read_note(path, bytes, sizeof bytes);
    if (length == 0) /* its writer was killed too, or is still at it */
        return NULL;
    if (length != sizeof stored || memcmp(bytes, MLEAK_DEATH_MAGIC, sizeof stored.magic) != 0)
        return g_strdup("not an mleak death note");
    memcpy(&stored, bytes, sizeof stored);
    if (stored.version > MLEAK_DEATH_VERSION)
        return g_strdup("written by a newer mleak");
    add_death(run, &stored);
    return NULL;
}

bool add_death_notes(struct run *run, const void *bytes, size_t length)
{
    struct mleak_death stored;
    for (size_t at = 0; at + sizeof stored <= length; at += sizeof stored)
        add_death(run, memcpy(&stored, (const char *)bytes + at, sizeof stored));
    return length % sizeof stored == 0;
}

/* Returns what is wrong, or NULL. */
static const char *add_child(struct run *run, const void *bytes, size_t length)
{
    struct mleak_child stored = {0};
    memcpy(&stored, bytes, MIN(length, sizeof stored));
    if (memcmp(stored.magic, MLEAK_CHILD_MAGIC, sizeof stored.magic) != 0)
        return "not an mleak child note";
    if (stored.version > MLEAK_CHILD_VERSION)
        return "written by a newer mleak";
    struct child_note note = {.machine = stored.machine, .running = stored.running};
    if (length != sizeof stored || !decode_start(run, &stored.start, &note.start) ||
        !decode_outcome(&stored.outcome, &note.outcome))
        return "corrupt: the child note makes no sense";
    run_keep(run, run->child_notes, &note, sizeof note);
    g_byte_array_append(run->child_note_files, bytes, sizeof stored);
    return NULL;
}

char *load_child_note(struct run *run, const char *path)
{
    char bytes[sizeof(struct mleak_child) + 2];
    long length = read_note(path, bytes, sizeof bytes);
    return length ? g_strdup(add_child(run, bytes, (size_t)MAX(length, 0))) : NULL;
}

bool add_child_notes(struct run *run, const void *bytes, size_t length)
{
    const size_t one = sizeof(struct mleak_child);
    for (size_t at = 0; at < length; at += one)
        if (add_child(run, (const char *)bytes + at, MIN(one, length - at)))
            return false;
    return true;
}

void note_running_child(struct run *run, int pid)
{
    struct mleak_outcome so_far;
    if (!outcome_so_far(pid, &so_far))
        return;
    struct mleak_child stored = child_note(&so_far);
    stored.running = true;
    add_child(run, &stored, sizeof stored);
}
