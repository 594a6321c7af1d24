#include "heap/live/sleepers.h"

#include "common/system.h"
#include "heap/live/procfs.h"

#include <errno.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

/* A call that is restarted gets its whole timeout again, so it ends late by about this much at most. */
enum { SHORTEST_SLEEP_US = 20000 };

/* Older headers lack them. They are the same on every architecture. */
enum { CALL_IO_URING_ENTER = 426, CALL_EPOLL_PWAIT2 = 441 };

/* See "Interruption of system calls and library functions by stop signals" in signal(7). Those on sockets
 * fail only with a timeout, which cannot be seen from here, but a stop also cuts a long write short. */
static bool is_broken_by_a_stop(long call)
{
    static const long calls[] = {
#ifdef SYS_epoll_wait
        SYS_epoll_wait,
#endif
        SYS_epoll_pwait,  CALL_EPOLL_PWAIT2,   SYS_rt_sigtimedwait, SYS_semop,   SYS_semtimedop,
        SYS_io_getevents, CALL_IO_URING_ENTER, SYS_accept,          SYS_accept4, SYS_connect,
        SYS_read,         SYS_readv,           SYS_recvfrom,        SYS_recvmsg, SYS_recvmmsg,
        SYS_write,        SYS_writev,          SYS_sendto,          SYS_sendmsg, SYS_sendmmsg,
        SYS_sendfile};
    for (size_t i = 0; i < G_N_ELEMENTS(calls); i++)
        if (calls[i] == call)
            return true;
    return false;
}

/* A number that changes whenever the thread has run, or 0 if it is in no such call. */
static gsize sleep_mark(int pid, int tid)
{
    g_autofree char *status =
        is_broken_by_a_stop(proc_thread_call(pid, tid).number) ? proc_read_thread(pid, tid, "status") : NULL;
    int64_t switches = status ? field_after(status, "voluntary_ctxt_switches:") : -1;
    return (gsize)(switches + 1);
}

static gboolean has_woken(void *tid, void *mark, void *pid)
{
    return sleep_mark(GPOINTER_TO_INT(pid), GPOINTER_TO_INT(tid)) != GPOINTER_TO_SIZE(mark);
}

bool sleepers_remove_woken(GHashTable *sleepers, int pid)
{
    return g_hash_table_foreach_remove(sleepers, has_woken, GINT_TO_POINTER(pid));
}

GHashTable *sleepers_find(int pid)
{
    GHashTable *sleepers = g_hash_table_new(NULL, NULL);
    g_autoptr(GArray) threads = proc_list(pid, "task");
    for (guint i = 0; i < threads->len; i++) {
        int tid = g_array_index(threads, int, i);
        gsize mark = sleep_mark(pid, tid);
        if (mark)
            g_hash_table_insert(sleepers, GINT_TO_POINTER(tid), GSIZE_TO_POINTER(mark));
    }
    if (g_hash_table_size(sleepers))
        g_usleep(SHORTEST_SLEEP_US);
    sleepers_remove_woken(sleepers, pid);
    return sleepers;
}

void restart_broken_call(G_GNUC_UNUSED int tid)
{
#ifdef __x86_64__
    /* With this result, the kernel makes the call again, unless a signal's handler runs and EINTR is due. */
    enum { ERESTARTNOHAND = 514, CODE_SEGMENT_64 = 0x33 };
    struct user_regs_struct registers;
    if (ptrace(PTRACE_GETREGS, tid, NULL, &registers) == 0 && registers.cs == CODE_SEGMENT_64 &&
        (long)registers.rax == -EINTR && is_broken_by_a_stop((long)registers.orig_rax))
        ptrace(PTRACE_POKEUSER, tid, offsetof(struct user, regs.rax), (long)-ERESTARTNOHAND);
#endif
}
