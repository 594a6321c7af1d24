#include "heap/live/threads.h"

#include "cpython/frames.h"
#include "cpython/lines.h"
#include "cpython/references.h"
#include "cpython/roots.h"
#include "cpython/strings.h"
#include "heap/live/procfs.h"

#include <limits.h>

enum { MOST_THREADS = 1 << 14, MOST_FRAMES = 256 };

struct lookup {
    struct job *job;
    const char *name;
    uintptr_t found;
};

static bool match_name(const struct cpython_reference *reference, void *context)
{
    struct lookup *lookup = context;
    char name[CPYTHON_NAME_SIZE] = "";
    if (reference->via != CPYTHON_VIA_KEY)
        cpython_reference_name(&lookup->job->python, reference, name, sizeof name);
    if (strcmp(name, lookup->name) == 0)
        lookup->found = reference->target;
    return !lookup->found;
}

static void visit(struct job *job, uintptr_t object, cpython_visitor *visitor, void *context)
{
    const struct cpython_type *type = job_type_of(job, object);
    if (type)
        cpython_visit_references(&job->python, object, type, 1, visitor, context);
}

/* An attribute, a global or a dict's value; or 0. */
static uintptr_t member(struct job *job, uintptr_t object, const char *name)
{
    struct lookup lookup = {job, name, 0};
    visit(job, object, match_name, &lookup);
    return lookup.found;
}

static const char *read_string(struct job *job, uintptr_t string, GStringChunk *strings)
{
    char text[PATH_MAX];
    return g_string_chunk_insert_const(strings, cpython_read_string(&job->python, string, text, sizeof text));
}

static bool is_string(struct job *job, uintptr_t object)
{
    const struct cpython_type *type = job_type_of(job, object);
    return type && strcmp(type->name, "str") == 0;
}

static void read_frames(struct job *job, uintptr_t state, GArray *frames, GStringChunk *strings)
{
    const struct cpython *python = &job->python;
    struct cpython_cursor cursor = cpython_innermost_frame(python, state);
    for (int count = 0; cursor.frame && count < MOST_FRAMES; cpython_next_frame(python, &cursor), count++) {
        uintptr_t code = cpython_frame_code(python, cursor.frame);
        if (cpython_is_entry_mark(python, cursor.frame) || !cpython_is_code(python, code))
            continue;
        struct line_cursor line = cpython_first_line(python, code);
        cpython_seek_line(python, code, MAX(cpython_frame_offset(python, cursor.frame, code), 0), &line);
        struct python_frame frame = {read_string(job, CPYTHON_POINTER(python, code, code.file), strings),
                                     read_string(job, CPYTHON_POINTER(python, code, code.name), strings),
                                     (unsigned)MAX(line.line, 0)};
        g_array_append_val(frames, frame);
    }
}

/* A pthread_t points to the top of its thread's stack, unless that is the main thread. */
static struct live_thread *thread_with(struct job *job, GArray *threads, uintptr_t ident, bool is_oldest)
{
    const struct region *stack = memory_region_at(job->memory, ident);
    for (guint i = 0; stack && i < threads->len; i++) {
        struct live_thread *thread = &g_array_index(threads, struct live_thread, i);
        if (!thread->ident && memory_region_at(job->memory, thread->stack_pointer) == stack)
            return thread;
    }
    struct live_thread *main = &g_array_index(threads, struct live_thread, 0);
    return is_oldest && !main->ident ? main : NULL;
}

struct naming {
    struct job *job;
    GArray *threads;
    GStringChunk *strings;
};

static bool name_thread(const struct cpython_reference *reference, void *context)
{
    const struct naming *naming = context;
    struct job *job = naming->job;
    const struct cpython_type *type =
        reference->via == CPYTHON_VIA_VALUE ? job_type_of(job, reference->target) : NULL;
    uintptr_t ident = type ? cpython_thread_handle(&job->python, reference->target, type) : 0,
              name = ident ? member(job, reference->target, "_name") : 0;
    for (guint i = 0; is_string(job, name) && i < naming->threads->len; i++) {
        struct live_thread *thread = &g_array_index(naming->threads, struct live_thread, i);
        if (thread->ident == ident)
            thread->name = read_string(job, name, naming->strings);
    }
    return true;
}

static void add_python(struct job *job, GArray *threads, GStringChunk *strings)
{
    const struct cpython *python = &job->python;
    uintptr_t state = cpython_first_thread(python, job->facts.interpreter);
    for (int count = 0; state && count < MOST_THREADS; count++) {
        uintptr_t ident = cpython_thread_ident(python, state), next = cpython_next_thread(python, state);
        struct live_thread *thread = thread_with(job, threads, ident, !next);
        if (thread) {
            thread->ident = ident;
            if (thread == (struct live_thread *)threads->data) /* even if `threading` was never imported */
                thread->name = "MainThread";
            read_frames(job, state, thread->frames, strings);
        }
        state = next;
    }
    uintptr_t threading = member(job, cpython_modules(python, job->facts.interpreter), "threading");
    visit(job, member(job, threading, "_active"), name_thread, &(struct naming){job, threads, strings});
}

static void clear_thread(void *thread)
{
    g_array_unref(((struct live_thread *)thread)->frames);
}

GArray *read_threads(struct job *job, int pid, GStringChunk *strings)
{
    GArray *threads = g_array_new(false, false, sizeof(struct live_thread));
    g_array_set_clear_func(threads, clear_thread);
    g_autoptr(GArray) tids = proc_list(pid, "task");
    for (guint i = 0; i < tids->len; i++) {
        int tid = g_array_index(tids, int, i);
        g_autofree char *name = proc_read_thread(pid, tid, "comm");
        struct live_thread thread = {tid, g_string_chunk_insert_const(strings, name ? g_strchomp(name) : ""),
                                     proc_thread_call(pid, tid).stack_pointer,
                                     .frames = g_array_new(false, false, sizeof(struct python_frame))};
        g_array_insert_val(threads, tid == pid ? 0 : threads->len, thread);
    }
    if (job->facts.interpreter && threads->len)
        add_python(job, threads, strings);
    return threads;
}

struct file_search {
    struct job *job;
    GPtrArray *files;
    GStringChunk *strings;
};

static bool add_file(const struct cpython_reference *reference, void *context)
{
    const struct file_search *search = context;
    struct job *job = search->job;
    uintptr_t file = reference->via == CPYTHON_VIA_VALUE ? member(job, reference->target, "__file__") : 0;
    char path[PATH_MAX];
    if (is_string(job, file) &&
        g_str_has_suffix(cpython_read_string(&job->python, file, path, sizeof path), ".py") &&
        owner_of_file(path, &job->facts.own) >= OWNER_STARTED)
        g_ptr_array_add(search->files, g_string_chunk_insert_const(search->strings, path));
    return true;
}

GPtrArray *read_users_files(struct job *job, GStringChunk *strings)
{
    struct file_search search = {job, g_ptr_array_new(), strings};
    if (job->facts.interpreter)
        visit(job, cpython_modules(&job->python, job->facts.interpreter), add_file, &search);
    return search.files;
}
