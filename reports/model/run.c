#include "reports/model/run.h"

#include "capture/hash.h"
#include "reports/model/names.h"

static guint hash_module(gconstpointer key)
{
    return g_direct_hash(((const struct module *)key)->path);
}

static gboolean equal_modules(gconstpointer first, gconstpointer second)
{
    const struct module *one = first, *other = second;
    return one->path == other->path && one->is_interpreter == other->is_interpreter &&
           one->is_loader == other->is_loader && is_same_build_id(&one->build_id, &other->build_id) &&
           one->file_size == other->file_size && one->file_modified_ns == other->file_modified_ns;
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
           one->function == other->function && one->path == other->path && one->line == other->line &&
           one->owner == other->owner;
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
                        .deaths = g_ptr_array_new(),
                        .child_notes = g_ptr_array_new(),
                        .death_files = g_byte_array_new(),
                        .child_note_files = g_byte_array_new(),
                        .untraced = g_ptr_array_new_with_free_func((GDestroyNotify)untraced_free),
                        .modules = g_hash_table_new(hash_module, equal_modules),
                        .frames = g_hash_table_new(hash_frame, equal_frames),
                        .strings = g_string_chunk_new(1 << 16)};
    return run;
}

void run_free(struct run *run)
{
    g_ptr_array_unref(run->images);
    g_ptr_array_unref(run->processes);
    g_ptr_array_unref(run->unreadable);
    g_ptr_array_unref(run->unrecorded);
    g_ptr_array_unref(run->deaths);
    g_ptr_array_unref(run->child_notes);
    g_byte_array_unref(run->death_files);
    g_byte_array_unref(run->child_note_files);
    g_ptr_array_unref(run->untraced);
    names_free(run->names);
    g_hash_table_unref(run->modules);
    g_hash_table_unref(run->frames);
    g_string_chunk_free(run->strings);
    arena_clear(&run->arena);
    g_free(run);
}

void *run_allocate(struct run *run, size_t size)
{
    return arena_allocate(&run->arena, size);
}

void *run_keep(struct run *run, GPtrArray *list, const void *value, size_t size)
{
    void *copy = memcpy(run_allocate(run, size), value, size);
    if (list)
        g_ptr_array_add(list, copy);
    return copy;
}

const char *run_string(struct run *run, const char *text)
{
    return text ? g_string_chunk_insert_const(run->strings, text) : NULL;
}

static const void *intern(struct run *run, GHashTable *table, const void *value, size_t size)
{
    void *known = g_hash_table_lookup(table, value);
    if (!known) {
        known = run_keep(run, NULL, value, size);
        g_hash_table_add(table, known);
    }
    return known;
}

const struct module *run_module(struct run *run, struct module module)
{
    module.path = run_string(run, module.path);
    const char *slash = strrchr(module.path, '/');
    module.name = slash ? slash + 1 : module.path;
    return intern(run, run->modules, &module, sizeof module);
}

const struct frame *run_frame(struct run *run, struct frame frame)
{
    frame.function = run_string(run, frame.function);
    frame.file = run_string(run, frame.file);
    frame.path = run_string(run, frame.path);
    frame.sent_as = run_string(run, frame.sent_as);
    frame.source = run_string(run, frame.source);
    return intern(run, run->frames, &frame, sizeof frame);
}

bool command_has_ended(const struct run *run)
{
    bool known = false;
    FOR_EACH (const struct child_note, note, run->child_notes)
        known |= !note->running;
    FOR_EACH (const struct process, process, run->processes) {
        if (process->is_root && process->end == END_RUNNING)
            return false;
        known |= process->is_root;
    }
    return known;
}

const char *end_name(enum end end)
{
    static const char *const names[] = {[END_EXITED] = "exited",
                                        [END_KILLED] = "killed",
                                        [END_RUNNING] = "running",
                                        [END_UNKNOWN] = "unknown"};
    return names[end];
}
