#include "shim/process/children.h"

#include "common/folder.h"
#include "common/program.h"
#include "common/system.h"
#include "shim/base/side_stack.h"
#include "shim/process/inheritance.h"
#include "shim/process/tree.h"
#include "shim/snapshot/supervisor.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"
#include "shim/writer/writer.h"

#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

struct starting {
    const struct child *child;
    mleak_ref record;
};

uint64_t children_now(void)
{
    return tracker_state == RECORDING ? time_ns(CLOCK_REALTIME) : 0;
}

static bool locate(const struct child *child, char *path)
{
    char name[PATH_MAX] = "", link[32];
    snprintf(link, sizeof link, "/proc/self/fd/%d", child->fd);
    size_t length =
        child->fd > 0 && child->name[0] != '/' ? (size_t)MAX(readlink(link, name, sizeof name - 1), 0) : 0;
    snprintf(name + length, sizeof name - length, "%s%.*s", length && child->name[0] ? "/" : "",
             (int)strcspn(child->name, child->is_command ? " \t\n;&|<>" : ""), child->name);
    /* A file in memory has no name but its link. */
    return find_program(name, child->searching, path) ||
           (length && !child->name[0] && find_program(link, false, path));
}

static void record_start(void *argument)
{
    struct starting *starting = argument;
    const struct child *child = starting->child;
    char path[PATH_MAX];
    /* Callers try exec on each folder of PATH in turn. */
    if (!locate(child, path) && !child->pid)
        return;
    struct mleak_start start = {.pid = child->pid ? child->pid : getpid(), .started_ns = child->started_ns};
    describe_start(path, child->arguments, &start);
    if (child->is_command) { /* the shell comes first */
        start.obstacle = MLEAK_OBSTACLE_NONE;
        start.flags |= mentions_python(child->name) ? MLEAK_START_PYTHON : 0;
    }
    if (!start.obstacle && access(tree_folder(), W_OK | X_OK) != 0)
        start.obstacle = geteuid() ? MLEAK_OBSTACLE_OTHER_USER : MLEAK_OBSTACLE_NONE;
    if (!start.obstacle && !passes_on_shim(child->variables))
        start.obstacle = MLEAK_OBSTACLE_CLEARED;
    if (child->is_command && !start.obstacle) /* a shell that is traced speaks for itself */
        return;
    start.process_start = start.pid > 0 ? process_start_time(start.pid) : 0;
    starting->record = capture_append_urgent(
        MLEAK_RECORD_START, &start, offsetof(struct mleak_start, program) + strlen(start.program) + 1);
    capture_flush(start.obstacle);
}

mleak_ref children_note_start(const struct child *child)
{
    struct starting starting = {child, 0};
    if (child->name && tracker_enter()) {
        run_on_side_stack(record_start, &starting);
        tracker_leave_quietly();
    }
    return starting.record;
}

void children_note_failure(mleak_ref start)
{
    if (start && tracker_enter()) {
        RECORD(start, start)->flags |= MLEAK_START_FAILED;
        tracker_leave_quietly();
    }
}

static void record_end(void *argument)
{
    const struct mleak_outcome *outcome = argument;
    if (outcome->end == MLEAK_END_SIGNALLED && outcome->pid > 0)
        write_death_note(tree_folder(), outcome->pid, outcome->status);
    capture_append(MLEAK_RECORD_OUTCOME, outcome, sizeof *outcome, sizeof *outcome);
}

void children_note_end(int pid, int status, const struct rusage *usage)
{
    if ((WIFEXITED(status) || WIFSIGNALED(status)) && tracker_enter_own_process()) {
        struct mleak_outcome outcome = outcome_of_wait(pid, status, usage);
        run_on_side_stack(record_end, &outcome);
        tracker_leave();
    }
}

static void subtract(struct rusage *usage, const struct rusage *part)
{
    timersub(&usage->ru_utime, &part->ru_utime, &usage->ru_utime);
    timersub(&usage->ru_stime, &part->ru_stime, &usage->ru_stime);
    usage->ru_minflt -= part->ru_minflt;
}

struct rusage children_usage(void)
{
    struct rusage usage = {0};
    if (tracker_enter()) {
        getrusage(RUSAGE_CHILDREN, &usage);
        subtract(&usage, &supervisors_usage);
        tracker_leave_quietly();
    }
    return usage;
}

void children_note_end_since(int pid, int status, const struct rusage *before)
{
    struct rusage usage = children_usage();
    subtract(&usage, before);
    /* The peak of an earlier child, or of a snapshot, is only a bound. */
    if (usage.ru_maxrss <= MAX(before->ru_maxrss, supervisors_usage.ru_maxrss))
        usage.ru_maxrss = MIN(usage.ru_maxrss, usage.ru_minflt * (getpagesize() / 1024));
    children_note_end(pid, status, &usage);
}

static void record_children_of(const char *thread)
{
    char path[PATH_MAX], list[32 << 10], *next = list;
    snprintf(path, sizeof path, "/proc/self/task/%s/children", thread);
    if (read_small_file(path, list, sizeof list) <= 0)
        return;
    struct mleak_outcome outcome;
    for (int pid; (pid = (int)strtol(next, &next, 10)) > 0;)
        if (outcome_so_far(pid, &outcome))
            record_end(&outcome);
}

static void record_last(void *unused)
{
    (void)unused;
    struct mleak_outcome own;
    if (outcome_so_far(getpid(), &own))
        capture_append_urgent(MLEAK_RECORD_OUTCOME, &own, sizeof own);
    siginfo_t any;
    if (syscall(SYS_waitid, P_ALL, 0, &any, WEXITED | WNOHANG | WNOWAIT, NULL) != 0)
        return;
    _Alignas(struct dirent64) char entries[4096];
    int fd = raw_open("/proc/self/task", O_RDONLY | O_DIRECTORY);
    for (long length; (length = syscall(SYS_getdents64, fd, entries, sizeof entries)) > 0;)
        for (long at = 0; at < length; at += ((struct dirent64 *)(entries + at))->d_reclen)
            record_children_of(((struct dirent64 *)(entries + at))->d_name);
    raw_close(fd);
}

void children_note_last(void)
{
    run_on_side_stack(record_last, NULL);
}
