#include "shim/tables/shm.h"

#include "common/system.h"
#include "shim/base/side_stack.h"
#include "shim/sites/counters.h"
#include "shim/sites/names.h"
#include "shim/writer/writer.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <sys/shm.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define SHM_FOLDER "/dev/shm/"

struct segment {
    struct mleak_site *site;
    int64_t bytes;
    int id;
    char path[sizeof SHM_FOLDER + NAME_MAX];
};

static struct segment *segment_at(const struct shm_table *table, size_t index)
{
    return (struct segment *)table->all.items + index;
}

static struct amount amount_of(const struct segment *segment)
{
    return (struct amount){.bytes = segment->bytes, .count = 1};
}

static void drop(struct shm_table *table, struct segment *segment)
{
    site_exchange(segment->site, amount_of(segment), (struct amount){0});
    *segment = *segment_at(table, --table->count);
}

/* Returns -1 for a segment that has been removed. */
static int64_t current_size(const struct segment *segment)
{
    if (segment->id == POSIX_SEGMENT) {
        struct stat file;
        return stat(segment->path, &file) == 0 ? file.st_blocks * 512 : errno == ENOENT ? -1 : segment->bytes;
    }
    struct shmid_ds status;
    if (syscall(SYS_shmctl, segment->id, IPC_STAT, &status) != 0)
        return errno == EACCES ? segment->bytes : -1;
    return status.shm_perm.mode & SHM_DEST ? -1 : (int64_t)status.shm_segsz;
}

static void measure(struct shm_table *table, struct segment *segment)
{
    struct amount before = amount_of(segment);
    int64_t bytes = current_size(segment);
    if (bytes < 0) {
        drop(table, segment);
    } else if (bytes != segment->bytes) {
        segment->bytes = bytes;
        site_exchange(segment->site, before, amount_of(segment));
    }
}

void shm_table_measure(struct shm_table *table, uint64_t deadline)
{
    for (size_t left = table->count; left-- && time_ns(CLOCK_MONOTONIC) < deadline;) {
        /* Downwards, because dropping one moves the last into its place. */
        size_t next = table->next_to_measure;
        table->next_to_measure = (next && next <= table->count ? next : table->count) - 1;
        measure(table, segment_at(table, table->next_to_measure));
    }
}

static const char *without_slashes(const char *name)
{
    return name + strspn(name, "/");
}

void shm_table_remove(struct shm_table *table, const char *name, int id)
{
    for (size_t i = table->count; i--;) {
        struct segment *segment = segment_at(table, i);
        if (segment->id == id && strcmp(segment->path + strlen(SHM_FOLDER), without_slashes(name)) == 0) {
            drop(table, segment);
            return;
        }
    }
}

static void add_name(void *argument)
{
    struct segment *segment = argument;
    char name[32];
    snprintf(name, sizeof name, "System V id %d", segment->id);
    site_add_name(segment->site, segment->id == POSIX_SEGMENT ? segment->path : name);
}

void shm_table_add(struct shm_table *table, struct mleak_site *site, const char *name, int id)
{
    /* Two for each new one: however fast a consumer removes them, the list keeps up. */
    for (int i = 0; i < 2 && table->count; i++)
        measure(table, segment_at(table, i ? table->next_to_measure++ % table->count : table->count - 1));
    if (!vector_reserve(&table->all, (table->count + 1) * sizeof(struct segment))) {
        capture_note_loss(MLEAK_LOSS_NO_MEMORY);
        return;
    }
    struct segment *segment = segment_at(table, table->count++);
    *segment = (struct segment){.site = site, .id = id, .path = SHM_FOLDER};
    name = without_slashes(name);
    memcpy(segment->path + strlen(SHM_FOLDER), name, strnlen(name, NAME_MAX));
    if (site_is_at_peak(site))
        run_on_side_stack(add_name, segment);
    site_exchange(site, (struct amount){0}, amount_of(segment));
}
