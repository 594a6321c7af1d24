#include "heap/live/pause.h"

#include "heap/live/procfs.h"
#include "heap/live/sleepers.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WAIT_STEP_US = 100, LOOK_MS = 20, STEPS_BEFORE_LOOKING = 50 };

struct holder {
    int pid, caller, socket;
    gint64 deadline;
};

static bool is_readable(int fd, int milliseconds)
{
    return TEMP_FAILURE_RETRY(poll(&(struct pollfd){fd, POLLIN, 0}, 1, milliseconds)) != 0;
}

/* The caller writes nothing, so the socket is readable only once it has let go or died. */
static bool is_wanted(const struct holder *holder, int milliseconds)
{
    return !is_readable(holder->socket, milliseconds) && g_get_monotonic_time() < holder->deadline &&
           proc_state(holder->caller, holder->caller) != 'T';
}

static bool has_ended(int pid, int tid)
{
    char state = proc_state(pid, tid);
    return !state || state == 'Z' || state == 'X';
}

static bool wait_for_stop(const struct holder *holder, int tid)
{
    for (int steps = 0;; steps++) {
        siginfo_t info = {0};
        /* Without WNOWAIT, a signal that the thread was about to take would be lost when the holder exits. */
        if (waitid(P_PID, (id_t)tid, &info, WSTOPPED | WEXITED | WNOHANG | WNOWAIT | __WALL) != 0 ||
            info.si_pid) {
            restart_broken_call(tid);
            return true;
        }
        if (steps >= STEPS_BEFORE_LOOKING) {
            /* One that waits for a disk, or for a child of vfork, stops before it runs any more of its code.
             */
            if (proc_state(holder->pid, tid) == 'D' || has_ended(holder->pid, tid))
                return true;
            if (!is_wanted(holder, 0))
                return false;
        }
        g_usleep(WAIT_STEP_US);
    }
}

/* Returns an errno, or 0. A thread may start another before it stops, so they are listed until none is new.
 */
static int stop_threads(const struct holder *holder, GHashTable *spared)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (;;) {
        g_autoptr(GArray) threads = proc_list(holder->pid, "task");
        g_autoptr(GArray) seized = g_array_new(false, false, sizeof(int));
        for (guint i = 0; i < threads->len; i++) {
            int tid = g_array_index(threads, int, i);
            if (g_hash_table_contains(spared, GINT_TO_POINTER(tid)) ||
                !g_hash_table_add(seen, GINT_TO_POINTER(tid)))
                continue;
            int error = ptrace(PTRACE_SEIZE, tid, NULL, NULL) || ptrace(PTRACE_INTERRUPT, tid, NULL, NULL)
                            ? errno
                            : 0;
            if (!error)
                g_array_append_val(seized, tid);
            else if (!has_ended(holder->pid, tid))
                return error;
        }
        if (!seized->len)
            return threads->len ? 0 : ESRCH;
        for (guint i = 0; i < seized->len; i++)
            if (!wait_for_stop(holder, g_array_index(seized, int, i)))
                return ETIMEDOUT;
    }
}

static _Noreturn void hold(const struct holder *holder, GHashTable *spared)
{
    setsid(); /* or Ctrl-Z would stop it too, with the process in its hands */
    prctl(PR_SET_NAME, "mleak-pause");
    int error = stop_threads(holder, spared);
    send(holder->socket, &error, sizeof error, MSG_NOSIGNAL);
    while (!error && is_wanted(holder, LOOK_MS))
        continue;
    gint64 ended = g_get_monotonic_time();
    send(holder->socket, &ended, sizeof ended, MSG_NOSIGNAL);
    _exit(0);
}

int pause_begin(struct pause *pause, int pid, GHashTable *spared, double most_seconds)
{
    int sockets[2], caller = getpid(), error = 0;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return errno;
    gint64 began = g_get_monotonic_time();
    *pause = (struct pause){fork(), sockets[0], began, 0};
    if (pause->holder == 0) {
        close(sockets[0]);
        hold(&(struct holder){pid, caller, sockets[1], began + (gint64)(most_seconds * G_USEC_PER_SEC)},
             spared);
    }
    error = pause->holder < 0 ? errno : 0;
    close(sockets[1]);
    if (!error && TEMP_FAILURE_RETRY(recv(pause->socket, &error, sizeof error, 0)) != sizeof error)
        error = EPERM; /* a seccomp filter has killed the holder */
    if (error)
        pause_end(pause);
    return error;
}

bool pause_holds(struct pause *pause)
{
    gint64 ended;
    if (pause->seconds || !is_readable(pause->socket, 0))
        return !pause->seconds;
    if (recv(pause->socket, &ended, sizeof ended, 0) != sizeof ended)
        ended = g_get_monotonic_time();
    pause->seconds = (double)MAX(ended - pause->began, 1) / G_USEC_PER_SEC;
    return false;
}

double pause_end(struct pause *pause)
{
    bool held = pause_holds(pause);
    close(pause->socket);
    if (pause->holder > 0)
        TEMP_FAILURE_RETRY(waitpid(pause->holder, NULL, 0));
    return held ? (double)(g_get_monotonic_time() - pause->began) / G_USEC_PER_SEC : pause->seconds;
}
