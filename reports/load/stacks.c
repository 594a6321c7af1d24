#include "reports/load/stacks.h"

#include "common/system.h"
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

const void *read_python_frame(struct reader *reader, const struct mleak_python_frame *record)
{
    const struct mleak_string *function = string_at(reader, record->function),
                              *file = string_at(reader, record->file);
    if (!function || !file)
        return NULL;
    bool relative = file->text[0] != '/' && file->text[0] != '<';
    g_autofree char *path =
        relative ? g_build_filename(reader->image->directory, file->text, NULL) : g_strdup(file->text);
    return run_frame(reader->run, (struct frame){.python = true,
                                                 .function = function->text,
                                                 .file = file->text,
                                                 .path = path,
                                                 .line = record->line,
                                                 .is_users = !is_library_file(file->text),
                                                 .shows = what_frame_shows(file->text, function->text)});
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
