/* The calls that start a program. Those that may run in a vfork child keep all they need on the stack. */
#include "shim/base/thread.h"
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/process/children.h"
#include "shim/process/image.h"
#include "shim/process/inheritance.h"

#include <alloca.h>
#include <errno.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int execveat(int folder, const char *path, char *const arguments[], char *const variables[], int flags);

#define AMENDED(variables)                                               \
    __extension__({                                                      \
        size_t room = inheritance_room(variables);                       \
        room ? inheritance_amend(variables, alloca(room)) : (variables); \
    })

static mleak_ref before_exec(struct child child)
{
    child.started_ns = children_now();
    mleak_ref start = children_note_start(&child);
    image_before_exec();
    return start;
}

static int exec_returned(mleak_ref start, int result)
{
    children_note_failure(start);
    image_after_failed_exec();
    return result;
}

EXPORT int execve(const char *path, char *const arguments[], char *const variables[])
{
    variables = AMENDED(variables);
    mleak_ref start = before_exec((struct child){path, arguments, .variables = variables});
    return exec_returned(start, NEXT(execve)(path, arguments, variables));
}

EXPORT int execvpe(const char *file, char *const arguments[], char *const variables[])
{
    variables = AMENDED(variables);
    mleak_ref start = before_exec((struct child){file, arguments, .searching = true, .variables = variables});
    return exec_returned(start, NEXT(execvpe)(file, arguments, variables));
}

EXPORT int fexecve(int fd, char *const arguments[], char *const variables[])
{
    variables = AMENDED(variables);
    mleak_ref start = before_exec((struct child){"", arguments, .fd = fd, .variables = variables});
    return exec_returned(start, NEXT(fexecve)(fd, arguments, variables));
}

EXPORT int execveat(int folder, const char *path, char *const arguments[], char *const variables[], int flags)
{
    if (!NEXT(execveat)) { /* before glibc 2.34 */
        errno = ENOSYS;
        return -1;
    }
    variables = AMENDED(variables);
    mleak_ref start = before_exec((struct child){path, arguments, .fd = folder, .variables = variables});
    return exec_returned(start, NEXT(execveat)(folder, path, arguments, variables, flags));
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORT int execvp(const char *file, char *const arguments[])
{
    return execvpe(file, arguments, environ);
}

enum listed_form { PLAIN, SEARCHING, WITH_ENVIRONMENT };

static int exec_listed(enum listed_form form, const char *path, const char *first, va_list rest)
{
    size_t count = 1;
    va_list counting;
    va_copy(counting, rest);
    for (const char *argument = first; argument; argument = va_arg(counting, const char *))
        count++;
    va_end(counting);
    char **arguments = alloca(count * sizeof *arguments);
    for (size_t i = 0; i < count; i++)
        arguments[i] = i ? va_arg(rest, char *) : (char *)first;
    char **variables = form == WITH_ENVIRONMENT ? va_arg(rest, char **) : environ;
    return form == SEARCHING ? execvp(path, arguments) : execve(path, arguments, variables);
}

#define DEFINE_LISTED_EXEC(name, form)                        \
    EXPORT int name(const char *path, const char *first, ...) \
    {                                                         \
        va_list rest;                                         \
        va_start(rest, first);                                \
        int result = exec_listed(form, path, first, rest);    \
        va_end(rest);                                         \
        return result;                                        \
    }

DEFINE_LISTED_EXEC(execl, PLAIN)
DEFINE_LISTED_EXEC(execlp, SEARCHING)
DEFINE_LISTED_EXEC(execle, WITH_ENVIRONMENT)

#define DEFINE_SPAWN(spawn, searches)                                                                       \
    EXPORT int spawn(pid_t *pid, const char *name, const posix_spawn_file_actions_t *actions,               \
                     const posix_spawnattr_t *attributes, char *const arguments[], char *const variables[]) \
    {                                                                                                       \
        struct child child = {name, arguments, searches, .variables = AMENDED(variables),                   \
                              .started_ns = children_now()};                                                \
        pid = pid ? pid : &child.pid;                                                                       \
        int error = NEXT(spawn)(pid, name, actions, attributes, arguments, child.variables);                \
        if (!error) {                                                                                       \
            child.pid = *pid;                                                                               \
            children_note_start(&child);                                                                    \
        }                                                                                                   \
        return error;                                                                                       \
    }

DEFINE_SPAWN(posix_spawn, false)
DEFINE_SPAWN(posix_spawnp, true)

/* libc starts and awaits these shells by itself, so they are known by stand-ins for their pids. */
enum { SYSTEMS_SHELL = -1, FIRST_STREAMS_SHELL = -2 };

static mleak_ref note_shell(const char *command, int pid, uint64_t started_ns)
{
    return children_note_start(&(struct child){command, .searching = true, .is_command = true,
                                               .variables = environ, .pid = pid, .started_ns = started_ns});
}

EXPORT int system(const char *command)
{
    mleak_ref start = note_shell(command, SYSTEMS_SHELL, children_now());
    struct rusage before = children_usage();
    int status = NEXT(system)(command);
    if (status == -1)
        children_note_failure(start);
    else if (start)
        children_note_end_since(SYSTEMS_SHELL, status, &before);
    return status;
}

EXPORT FILE *popen(const char *command, const char *mode)
{
    uint64_t started_ns = children_now();
    FILE *stream = NEXT(popen)(command, mode);
    if (stream)
        note_shell(command, FIRST_STREAMS_SHELL - descriptor_opened(fileno_unlocked(stream)), started_ns);
    return stream;
}

EXPORT int pclose(FILE *stream)
{
    int shell = FIRST_STREAMS_SHELL - fileno_unlocked(stream);
    struct rusage before = children_usage();
    int status = NEXT(pclose)(stream_closing(stream));
    if (status != -1)
        children_note_end_since(shell, status, &before);
    return status;
}
