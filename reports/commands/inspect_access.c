#include "reports/commands/inspect_access.h"

#include "common/system.h"
#include "heap/live/procfs.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define GRANT_IN_A_CONTAINER                                                                        \
    "Give the container that capability: `docker run --cap-add SYS_PTRACE`, or in Kubernetes "      \
    "`securityContext: {capabilities: {add: [SYS_PTRACE]}}`. For one that is running already, use " \
    "`docker exec --privileged`, `kubectl debug --profile=general --target=CONTAINER`, or sudo on its host"

/* What follows a key of a process's status, for the caller to free. */
static char *status_line(int pid, const char *key)
{
    g_autofree char *status = proc_read(pid, "status");
    const char *line = status ? strstr(status, key) : NULL;
    return line ? g_strstrip(g_strndup(line + strlen(key), strcspn(line + strlen(key), "\n"))) : g_strdup("");
}

/* The id here of a process that is known by this one inside a container, or 0. */
static int id_outside_container(int inner)
{
    g_autoptr(GArray) all = proc_list(0, NULL);
    for (guint i = 0; i < all->len; i++) {
        g_autofree char *ids = status_line(g_array_index(all, int, i), "\nNSpid:");
        const char *last = strrchr(ids, '\t');
        if (last && strtol(last, NULL, 10) == inner)
            return g_array_index(all, int, i);
    }
    return 0;
}

static char *why_missing(int pid)
{
    int outer = id_outside_container(pid);
    if (outer)
        return g_strdup_printf(
            "there is no process %d here, but process %d has that id inside its container; "
            "use `mleak inspect %d`",
            pid, outer, outer);
    return g_strdup_printf("there is no process %d. If it is in another container or on another host, run "
                           "mleak there, with the id that `ps` shows there",
                           pid);
}

char *why_not_a_process(int pid)
{
    enum { FLAGS_FIELD = 9, PF_KTHREAD = 0x200000 };
    g_autofree char *self = g_file_read_link("/proc/self", NULL), *stat = proc_read(pid, "stat");
    if (!self || strtol(self, NULL, 10) != getpid())
        return g_strdup(
            "/proc is missing, or shows the processes of another PID namespace. Mount this one's, "
            "as `unshare --mount-proc` and `nsenter --all` do");
    if (!stat)
        return why_missing(pid);
    int leader = (int)proc_status_field(pid, "Tgid:");
    if (leader > 0 && leader != pid)
        return g_strdup_printf("%d is a thread of process %d; use `mleak inspect %d`", pid, leader, leader);
    if (pid == getpid())
        return g_strdup_printf("process %d is this mleak itself", pid);
    if (stat_field(stat, FLAGS_FIELD) & PF_KTHREAD)
        return g_strdup_printf("process %d is a thread of the kernel, and has no heap", pid);
    if (stat_shows_an_end(stat) && proc_status_field(pid, "Threads:") > 1)
        return g_strdup_printf(
            "the main thread of process %d has ended, and its memory cannot be read without "
            "that. Start the job with `mleak run`",
            pid);
    if (stat_shows_an_end(stat))
        return g_strdup_printf(
            "process %d has ended. It is a zombie, with no memory, until its parent %d waits "
            "for it",
            pid, (int)proc_status_field(pid, "PPid:"));
    return NULL;
}

static int tracer_of(int pid)
{
    g_autoptr(GArray) threads = proc_list(pid, "task");
    for (guint i = 0; i < threads->len; i++) {
        int tracer = (int)proc_status_field(g_array_index(threads, int, i), "TracerPid:");
        if (tracer > 0)
            return tracer;
    }
    return 0;
}

static bool may_trace_anything(void)
{
    g_autofree char *capabilities = status_line(getpid(), "\nCapEff:");
    return g_ascii_strtoull(capabilities, NULL, 16) >> CAP_SYS_PTRACE & 1;
}

static int yama_scope(void)
{
    char text[16] = "";
    read_small_file("/proc/sys/kernel/yama/ptrace_scope", text, sizeof text);
    return (int)strtol(text, NULL, 10);
}

/* The kernel gives root the files of a process that has made itself so, or that has changed its user. */
static bool is_undumpable(int pid)
{
    g_autofree char *path = g_strdup_printf("/proc/%d/mem", pid);
    struct stat file;
    return stat(path, &file) == 0 && file.st_uid != geteuid();
}

/* sudo has a PATH of its own, which seldom has a virtual environment on it. */
static char *as_root(int pid)
{
    if (geteuid() == 0)
        return g_strdup(
            "mleak runs as root, but without the CAP_SYS_PTRACE capability. " GRANT_IN_A_CONTAINER);
    g_autofree char *program = g_file_read_link("/proc/self/exe", NULL);
    bool is_plain = program && !strpbrk(program, " \t\n'\"\\$&;()<>|*?");
    g_autofree char *quoted = is_plain ? g_strdup(program) : g_shell_quote(program ? program : "mleak");
    return g_strdup_printf("Run `sudo %s inspect %d`", quoted, pid);
}

static char *why_not_permitted(int pid)
{
    int scope = yama_scope(), owner = (int)proc_status_field(pid, "Uid:");
    g_autofree char *remedy = as_root(pid);
    if (scope >= 3)
        return g_strdup(
            "kernel.yama.ptrace_scope is 3, which lets nobody read another process until the machine "
            "is restarted with a lower value. Start the job with `mleak run`, which needs no such right");
    if (may_trace_anything())
        return NULL;
    if (owner != (int)geteuid())
        return g_strdup_printf("process %d belongs to user %d, and mleak runs as user %d. %s", pid, owner,
                               (int)geteuid(), remedy);
    if (scope)
        return g_strdup_printf(
            "kernel.yama.ptrace_scope is %d, which does not let a user read their own process "
            "%d. %s. Or have `sudo sysctl kernel.yama.ptrace_scope=0` allow it for everyone",
            scope, pid, remedy);
    if (is_undumpable(pid))
        return g_strdup_printf(
            "process %d is not dumpable, as after setuid or prctl(PR_SET_DUMPABLE), so its own "
            "user may not read it. %s",
            pid, remedy);
    g_autofree char *theirs = status_line(pid, "\nCapPrm:"), *ours = status_line(getpid(), "\nCapEff:");
    if (proc_status_field(pid, "Gid:") != getegid() ||
        g_ascii_strtoull(theirs, NULL, 16) & ~g_ascii_strtoull(ours, NULL, 16))
        return g_strdup_printf("process %d has another group or more capabilities than mleak. %s", pid,
                               remedy);
    return NULL;
}

char *why_refused(int pid, int error)
{
    int tracer = tracer_of(pid);
    if (error == ESRCH)
        return g_strdup_printf("process %d ended, or became another program, while mleak looked at it", pid);
    if (error == ETIMEDOUT)
        return g_strdup_printf(
            "the threads of process %d did not stop in time, and it runs on. Raise --max-pause", pid);
    if (error != EPERM && error != EACCES && error != ENOSYS)
        return g_strdup_printf("cannot inspect process %d: %s", pid, g_strerror(error));
    if (tracer && error == EPERM) {
        g_auto(GStrv) command = proc_command(tracer);
        g_autofree char *name = g_path_get_basename(command[0]);
        return g_strdup_printf(
            "process %d is already traced by process %d (%s), and can have only one tracer. "
            "Detach that, and try again",
            pid, tracer, name);
    }
    char *why = why_not_permitted(pid);
    if (why)
        return why;
    if (error != EACCES && proc_status_field(getpid(), "Seccomp:") > 0)
        return g_strdup(
            "a seccomp filter forbids mleak to use ptrace, which a container with the CAP_SYS_PTRACE "
            "capability may. " GRANT_IN_A_CONTAINER);
    return g_strdup_printf(
        "the kernel does not let mleak read process %d. It may be outside mleak's user "
        "namespace, or SELinux or AppArmor may forbid ptrace, which `dmesg` would show. Run mleak "
        "as root on the host, outside any container",
        pid);
}
