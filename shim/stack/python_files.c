#include "shim/stack/python_files.h"

#include "cpython/integers.h"
#include "cpython/references.h"
#include "cpython/roots.h"
#include "cpython/strings.h"
#include "shim/base/thread.h"
#include "shim/stack/careful_reader.h"
#include "shim/stack/python.h"
#include "shim/writer/writer.h"

#include <limits.h>

enum { LONGEST_SEARCH = 1 << 16, LONGEST_LINE = 256, LINES_IN_ENTRY = 2 /* of linecache */ };

struct search {
    const struct cpython *reader;
    const char *name;
    size_t steps;
    uintptr_t found;
};

static bool compare_name(const struct cpython_reference *reference, void *context)
{
    char name[PATH_MAX];
    struct search *search = context;
    if (cpython_reference_name(search->reader, reference, name, sizeof name) == CPYTHON_NAME_TEXT &&
        strcmp(name, search->name) == 0)
        search->found = reference->target;
    return !search->found && ++search->steps < LONGEST_SEARCH;
}

static bool read_type_of(const struct cpython *reader, uintptr_t object, struct cpython_type *type)
{
    return object && cpython_read_type(reader, cpython_type_of(reader, object), type);
}

/* An attribute, a module's global, or a dict's value. 0 if there is none, or no object. */
static uintptr_t named(const struct cpython *reader, uintptr_t object, const char *name)
{
    struct search search = {reader, .name = name};
    struct cpython_type type;
    if (read_type_of(reader, object, &type))
        cpython_visit_references(reader, object, &type, 1, compare_name, &search);
    return search.found;
}

static uintptr_t item(const struct cpython *reader, uintptr_t sequence, size_t index)
{
    struct cpython_type type;
    if (!read_type_of(reader, sequence, &type) || (type.kind != CPYTHON_LIST && type.kind != CPYTHON_TUPLE) ||
        index >= cpython_size_of(reader, sequence))
        return 0;
    uintptr_t items = type.kind == CPYTHON_LIST
                          ? cpython_word_of(reader, sequence, CPYTHON_LIST_ITEMS)
                          : cpython_body(reader, sequence) + cpython_object_layout(reader)->tuple_items;
    return cpython_word_at(reader, items + index * CPYTHON_WORD);
}

static uintptr_t global(const struct cpython *reader, uintptr_t frame, const char *name)
{
    return named(reader, cpython_frame_globals(reader, frame), name);
}

static bool was_sent(const char *file)
{
    return strcmp(file, "<dynamic-code>") == 0;
}

/* cloudpickle drops the name from a function's code, but sends it among the globals. */
static mleak_ref true_file(const struct cpython *reader, uintptr_t frame)
{
    char text[PATH_MAX];
    uintptr_t name = global(reader, frame, "__file__");
    if (!cpython_is(reader, name, CPYTHON_FLAG_STRING))
        return 0;
    return capture_string(text, strlen(cpython_read_string(reader, name, text, sizeof text)));
}

static bool is_cell(const char *file)
{
    const char *folder = strstr(file, "/ipykernel_");
    return strstr(file, "ipython-input-") || (folder && strspn(folder + strlen("/ipykernel_"), "0123456789"));
}

static uint32_t cell_number(const struct cpython *reader, uintptr_t frame, const char *file)
{
    static const char *const way[] = {"__self__", "compile", "_filename_map"};
    uintptr_t object = global(reader, frame, "get_ipython");
    for (size_t i = 0; i < COUNT_OF(way); i++)
        object = named(reader, object, way[i]);
    int64_t number;
    return cpython_read_integer(reader, named(reader, object, file), &number) && number > 0 ? (uint32_t)number
                                                                                            : 0;
}

static mleak_ref cell_line(const struct cpython *reader, const char *file, uint32_t line)
{
    char text[LONGEST_LINE];
    uintptr_t modules = cpython_modules(reader, python_interpreter());
    uintptr_t entry = named(reader, named(reader, named(reader, modules, "linecache"), "cache"), file);
    uintptr_t source = item(reader, item(reader, entry, LINES_IN_ENTRY), line - 1);
    if (!cpython_is(reader, source, CPYTHON_FLAG_STRING))
        return 0;
    /* With its NUL it equals no name, so that a pack can blank it. */
    return capture_string(text, strlen(cpython_read_string(reader, source, text, sizeof text)) + 1);
}

struct question {
    uintptr_t frame;
    const char *file;
    struct mleak_long_frame answer;
    uint32_t cell;
};

static void find_origin(const struct cpython *reader, void *argument)
{
    struct question *question = argument;
    if (was_sent(question->file)) {
        question->answer.true_file = true_file(reader, question->frame);
    } else {
        question->answer.source = cell_line(reader, question->file, question->answer.frame.line);
        question->cell = cell_number(reader, question->frame, question->file);
    }
}

mleak_ref python_record_with_origin(uintptr_t frame, struct mleak_python_frame plain)
{
    struct question question = {frame, RECORD(string, plain.file)->text, .answer.frame = plain};
    if (!was_sent(question.file) && !is_cell(question.file))
        return capture_intern(MLEAK_RECORD_PYTHON_FRAME, &plain, sizeof plain);
    read_carefully(find_origin, &question);
    mleak_ref record = capture_intern(MLEAK_RECORD_PYTHON_FRAME, &question.answer, sizeof question.answer);
    /* A cell that is run again keeps its frames, and so its sites, but gets a new number. */
    if (record && question.cell)
        RECORD(long_frame, record)->cell = question.cell;
    return record;
}
