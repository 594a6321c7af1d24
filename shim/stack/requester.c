#include "shim/stack/requester.h"

#include "cpython/frames.h"
#include "cpython/lines.h"
#include "cpython/roots.h"
#include "cpython/strings.h"
#include "shim/base/options.h"
#include "shim/stack/careful_reader.h"
#include "shim/stack/python.h"
#include "shim/stack/python_files.h"
#include "shim/writer/writer.h"

#include <limits.h>

enum { MOST_THREADS = 256, MOST_FRAMES = 256, LONGEST_NAME = 256 };

/* A thread's innermost frame of the user's. */
struct candidate {
    uintptr_t frame, code;
    long offset;
    bool is_idle; /* in the standard library, which is where threads wait */
};

static enum owner read_file(const struct cpython *reader, uintptr_t code, char *file)
{
    cpython_read_string(reader, CPYTHON_POINTER(reader, code, code.file), file, PATH_MAX);
    return *file == '?' ? OWNER_LIBRARY : owner_of_file(file, &options.own);
}

static struct candidate candidate_in(const struct cpython *reader, uintptr_t thread, char *file)
{
    struct cpython_cursor at = cpython_innermost_frame(reader, thread);
    bool is_innermost = true, is_idle = false;
    for (int depth = 0; at.frame && depth < MOST_FRAMES; depth++, cpython_next_frame(reader, &at)) {
        uintptr_t code = cpython_frame_code(reader, at.frame);
        if (cpython_is_entry_mark(reader, at.frame) || !cpython_is_code(reader, code))
            continue;
        if (read_file(reader, code, file) >= OWNER_STARTED)
            return (struct candidate){at.frame, code, cpython_frame_offset(reader, at.frame, code), is_idle};
        is_idle |= is_innermost && !within_site_packages(file);
        is_innermost = false;
    }
    return (struct candidate){0};
}

/* The line at which all the busy threads are, or with none of those, all the idle ones. */
static struct candidate choose(const struct cpython *reader, char *file)
{
    struct candidate chosen = {0};
    bool is_tied = false;
    uintptr_t thread = cpython_first_thread(reader, python_interpreter());
    for (int count = 0; thread && count < MOST_THREADS;
         count++, thread = cpython_next_thread(reader, thread)) {
        struct candidate other = candidate_in(reader, thread, file);
        if (!other.frame || (chosen.frame && other.is_idle > chosen.is_idle))
            continue;
        bool is_better = !chosen.frame || other.is_idle < chosen.is_idle;
        is_tied = !is_better && (is_tied || other.code != chosen.code || other.offset != chosen.offset);
        chosen = other;
    }
    return is_tied ? (struct candidate){0} : chosen;
}

static void look(const struct cpython *reader, void *result)
{
    char file[PATH_MAX], function[LONGEST_NAME];
    struct candidate chosen = choose(reader, file);
    if (!chosen.frame || chosen.offset < 0 || read_file(reader, chosen.code, file) < OWNER_STARTED)
        return;
    struct line_cursor cursor = cpython_first_line(reader, chosen.code);
    cpython_seek_line(reader, chosen.code, chosen.offset, &cursor);
    cpython_read_string(reader, CPYTHON_POINTER(reader, chosen.code, code.name), function, sizeof function);
    struct mleak_python_frame frame = {.function = capture_string(function, strlen(function)),
                                       .file = capture_string(file, strlen(file)),
                                       .line = (uint32_t)cursor.line};
    if (!frame.function || !frame.file)
        return;
    struct mleak_stack stack = {.frame = python_record_with_origin(chosen.frame, frame)};
    *(mleak_ref *)result = stack.frame ? capture_intern(MLEAK_RECORD_STACK, &stack, sizeof stack) : 0;
}

mleak_ref requester_record(void)
{
    mleak_ref stack = 0;
    read_carefully(look, &stack);
    return stack;
}
