#include "reports/model/run.h"

#include "reports/model/names.h"

static guint hash_module(gconstpointer key)
{
    return g_direct_hash(((const struct module *)key)->path);
}

static gboolean equal_modules(gconstpointer first, gconstpointer second)
{
    const struct module *one = first, *other = second;
    return one->path == other->path && memcmp(&one->record, &other->record, sizeof one->record) == 0;
}

static guint hash_frame(gconstpointer key)
{
    const struct frame *frame = key;
    return (guint)mleak_mix(mleak_mix((uintptr_t)frame->module ^ (uintptr_t)frame->path, frame->line),
                            frame->address ^ (uintptr_t)frame->function);
}

static gboolean equal_frames(gconstpointer first, gconstpointer second)
{
    const struct frame *one = first, *other = second;
    return one->module == other->module && one->address == other->address &&
           one->function == other->function && one->path == other->path && one->line == other->line;
}

#define IMAGE_LISTS(X) \
    X(sites) X(segments) X(pools) X(refusals) X(failures) X(libraries) X(settings) X(starts) X(outcomes)

struct image *image_new(const char *path)
{
    struct image *image = g_new0(struct image, 1);
    image->path = g_strdup(path);
#define X(list) image->list = g_ptr_array_new();
    IMAGE_LISTS(X)
#undef X
    return image;
}

void image_free(struct image *image)
{
    g_free(image->path);
    g_free(image->header);
#define X(list) g_ptr_array_unref(image->list);
    IMAGE_LISTS(X)
#undef X
    g_strfreev(image->command);
    g_free(image);
}

static void process_free(struct process *process)
{
    g_ptr_array_unref(process->children);
    g_free(process);
}

static void untraced_free(struct untraced *untraced)
{
    g_ptr_array_unref(untraced->descendants);
    g_free(untraced);
}

struct run *run_new(void)
{
    struct run *run = g_new(struct run, 1);
    *run = (struct run){.images = g_ptr_array_new_with_free_func((GDestroyNotify)image_free),
                        .processes = g_ptr_array_new_with_free_func((GDestroyNotify)process_free),
                        .unreadable = g_ptr_array_new_with_free_func(g_free),
                        .unrecorded = g_ptr_array_new_with_free_func(g_free),
                        .deaths = g_array_new(false, false, sizeof(struct mleak_death)),
                        .child_notes = g_array_new(false, false, sizeof(struct mleak_child)),
                        .untraced = g_ptr_array_new_with_free_func((GDestroyNotify)untraced_free),
                        .modules = g_hash_table_new(hash_module, equal_modules),
                        .frames = g_hash_table_new(hash_frame, equal_frames),
                        .strings = g_string_chunk_new(1 << 16),
                        .allocations = g_ptr_array_new_with_free_func(g_free)};
    return run;
}

void run_free(struct run *run)
{
    g_ptr_array_unref(run->images);
    g_ptr_array_unref(run->processes);
    g_ptr_array_unref(run->unreadable);
    g_ptr_array_unref(run->unrecorded);
    g_array_unref(run->deaths);
    g_array_unref(run->child_notes);
    g_ptr_array_unref(run->untraced);
    names_free(run->names);
    g_hash_table_unref(run->modules);
    g_hash_table_unref(run->frames);
    g_string_chunk_free(run->strings);
    g_ptr_array_unref(run->allocations);
    g_free(run);
}

void *run_allocate(struct run *run, size_t size)
{
    void *memory = g_malloc0(size);
    g_ptr_array_add(run->allocations, memory);
    return memory;
}

static const char *intern_string(struct run *run, const char *text)
{
    return text ? g_string_chunk_insert_const(run->strings, text) : NULL;
}

static const void *intern(struct run *run, GHashTable *table, const void *value, size_t size)
{
    void *known = g_hash_table_lookup(table, value);
    if (!known) {
        known = memcpy(run_allocate(run, size), value, size);
        g_hash_table_add(table, known);
    }
    return known;
}

const struct module *run_module(struct run *run, const char *path, const struct mleak_module *record)
{
    struct module module = {.path = g_string_chunk_insert_const(run->strings, path), .record = *record};
    const char *slash = strrchr(module.path, '/');
    module.name = slash ? slash + 1 : module.path;
    module.record.path = 0; /* a position in one capture */
    return intern(run, run->modules, &module, sizeof module);
}

const struct frame *run_frame(struct run *run, struct frame frame)
{
    frame.function = intern_string(run, frame.function);
    frame.file = intern_string(run, frame.file);
    frame.path = intern_string(run, frame.path);
    return intern(run, run->frames, &frame, sizeof frame);
}

bool command_has_ended(const struct run *run)
{
    bool known = false;
    for (guint i = 0; i < run->child_notes->len; i++)
        known |= !g_array_index(run->child_notes, struct mleak_child, i).running;
    FOR_EACH (const struct process, process, run->processes) {
        if (process->is_root && process->end == END_RUNNING)
            return false;
        known |= process->is_root;
    }
    return known;
}

int64_t site_held_bytes(const struct site *site)
{
    return site->record->flags & MLEAK_SITE_FROZEN ? site->record->held_bytes : site->record->bytes;
}

int64_t site_held_count(const struct site *site)
{
    return site->record->flags & MLEAK_SITE_FROZEN ? site->record->held_count : site->record->count;
}

int64_t site_bytes_at_peak(const struct image *image, const struct site *site)
{
    bool saved = site->record->peak_serial == image->header->totals[site->record->resource].peak_serial;
    return saved ? site->record->bytes_at_peak : site->record->bytes;
}

double pool_reserved(const struct pool *pool)
{
    return (double)MAX(pool->record->reserved, pool->record->live);
}

double pool_peak_reserved(const struct pool *pool)
{
    return (double)MAX(pool->record->peak_reserved, pool->record->peak_live);
}

const char *obstacle_name(enum mleak_obstacle obstacle)
{
#define X(id, name) name,
    static const char *const names[] = {MLEAK_OBSTACLES(X)};
#undef X
    return names[obstacle];
}

const char *role_name(enum role role)
{
    static const char *const names[] = {[ROLE_MAIN] = "main",
                                        [ROLE_LAUNCHER] = "launcher",
                                        [ROLE_RANK] = "rank",
                                        [ROLE_WORKER] = "worker",
                                        [ROLE_HELPER] = "helper"};
    return names[role];
}

const char *end_name(enum end end)
{
    static const char *const names[] = {[END_EXITED] = "exited",
                                        [END_KILLED] = "killed",
                                        [END_RUNNING] = "running",
                                        [END_UNKNOWN] = "unknown"};
    return names[end];
}
