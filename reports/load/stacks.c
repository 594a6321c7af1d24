#include "reports/load/stacks.h"

#include "reports/load/modules.h"
#include "reports/model/frameworks.h"

enum { DEEPEST_STACK = 4096 };

struct counted_stack {
    struct stack stack;
    unsigned depth;
};

const void *read_module(struct reader *reader, const struct mleak_module *record)
{
    const struct mleak_string *path = string_at(reader, record->path);
    return path ? decode_module(reader->run, path->text, record, sizeof *record) : NULL;
}

const void *read_native_frame(struct reader *reader, const struct mleak_native_frame *record)
{
    const struct module *module = object_at(reader, record->module, MLEAK_RECORD_MODULE);
    if (record->module && !module)
        return NULL;
    return run_frame(reader->run, (struct frame){.module = module, .address = record->address});
}

static const char *setting_named(const struct image *image, const char *name)
{
    FOR_EACH (const struct setting, setting, image->settings)
        if (strcmp(setting->name, name) == 0)
            return setting->value;
    return "";
}

static char *absolute(const struct image *image, const char *file)
{
    return file[0] != '/' && file[0] != '<' ? g_build_filename(image->directory, file, NULL) : g_strdup(file);
}

static bool is_launcher(const struct image *image, const char *path)
{
    const char *launcher = setting_named(image, LAUNCHER_SETTING);
    g_autofree char *one = g_canonicalize_filename(launcher, "/"),
                    *other = g_canonicalize_filename(path, "/");
    return *launcher && strcmp(one, other) == 0;
}

static enum owner owner_of(const struct image *image, const struct frame *frame)
{
    struct own_packages own;
    g_strlcpy(own.named, setting_named(image, MINE_VARIABLE), sizeof own.named);
    g_strlcpy(own.started, setting_named(image, STARTED_PACKAGE_SETTING), sizeof own.started);
    return strcmp(frame->function, "<module>") == 0 && is_launcher(image, frame->path)
               ? OWNER_GENERATED
               : owner_of_file(frame->file, &own);
}

const void *read_python_frame(struct reader *reader, const struct mleak_python_frame *record)
{
    struct mleak_long_frame whole = {0};
    memcpy(&whole, record, MIN(MLEAK_TAG_LENGTH(record->tag), sizeof whole));
    const struct mleak_string *function = string_at(reader, record->function),
                              *file = string_at(reader, whole.true_file ? whole.true_file : record->file);
    if (!function || !file)
        return NULL;
    g_autofree char *path = absolute(reader->image, file->text);
    struct frame frame = {.python = true,
                          .function = function->text,
                          .file = file->text,
                          .path = path,
                          .line = record->line,
                          .sent_as = whole.true_file ? text_at(reader, record->file) : NULL,
                          .cell = whole.cell,
                          .source = text_at(reader, whole.source),
                          .shows = what_frame_shows(file->text, function->text)};
    frame.owner = owner_of(reader->image, &frame);
    frame.is_users = frame.owner >= OWNER_STARTED;
    return run_frame(reader->run, frame);
}

const void *read_stack(struct reader *reader, const struct mleak_stack *record)
{
    const struct frame *frame = object_at(reader, record->frame, MLEAK_RECORD_NATIVE_FRAME);
    if (!frame)
        frame = object_at(reader, record->frame, MLEAK_RECORD_PYTHON_FRAME);
    const struct counted_stack *caller = object_at(reader, record->caller, MLEAK_RECORD_STACK);
    if (!frame || (record->caller && (!caller || caller->depth == DEEPEST_STACK)))
        return NULL;
    struct counted_stack *stack = run_allocate(reader->run, sizeof *stack);
    *stack = (struct counted_stack){
        {frame, (const struct stack *)caller, frame->shows | (caller ? caller->stack.shows : 0)},
        caller ? caller->depth + 1 : 1};
    return stack;
}
