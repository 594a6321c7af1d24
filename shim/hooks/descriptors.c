/* File descriptors. One that is closed behind our back stays listed until its number is next used. */
#include "shim/base/side_stack.h"
#include "shim/hooks/connections.h"
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/sites/names.h"
#include "shim/tracker/attribution.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <unistd.h>

/* Missing from older headers. */
int close_range(unsigned first, unsigned last, int flags);
void closefrom(int first);
enum { CLOSE_RANGE_CALL = 436, ONLY_ON_EXEC = 4 };

static int highest;

struct naming {
    struct mleak_site *site;
    int fd;
};

static void add_name(void *argument)
{
    const struct naming *naming = argument;
    char link[32], target[PATH_MAX];
    snprintf(link, sizeof link, "/proc/self/fd/%d", naming->fd);
    ssize_t length = readlink(link, target, sizeof target - 1);
    if (length > 0) {
        target[length] = '\0';
        site_add_name(naming->site, target);
    }
}

int descriptor_opened(int fd)
{
    if (fd < 0 || !tracker_enter_own_process())
        return fd;
    struct mleak_site *site = tracker_site_here(MLEAK_FD);
    if (site_is_at_peak(site))
        run_on_side_stack(add_name, &(struct naming){site, fd});
    live_hold(&tracker.live, site, (uintptr_t)fd, 0, 1, 0);
    connection_forget(fd);
    highest = MAX(highest, fd);
    tracker_leave();
    return fd;
}

/* Before the real call, after which another thread may be given the number. */
static void closing(int first, int last)
{
    if (first < 0 || !tracker_enter_own_process())
        return;
    tracker_tick();
    for (int fd = first; fd <= MIN(last, highest); fd++) {
        live_release(&tracker.live, MLEAK_FD, (uintptr_t)fd);
        connection_forget(fd);
    }
    tracker_leave();
}

static int copy_opened(int fd, int copy)
{
    return connection_copied(fd, descriptor_opened(copy));
}

static int pair_opened(int result, const int fds[2])
{
    if (result == 0) {
        descriptor_opened(fds[0]);
        descriptor_opened(fds[1]);
    }
    return result;
}

/* -1 for a stream in memory. */
static int descriptor_of(FILE *stream)
{
    int saved_errno = errno, fd = stream ? fileno_unlocked(stream) : -1;
    errno = saved_errno;
    return fd;
}

static FILE *stream_opened(FILE *stream)
{
    descriptor_opened(descriptor_of(stream));
    return stream;
}

FILE *stream_closing(FILE *stream)
{
    int fd = descriptor_of(stream);
    closing(fd, fd);
    return stream;
}

/* X(function, parameters, arguments) */
/* clang-format off */
#define RETURNING_DESCRIPTOR(X) \
    X(creat, (const char *path, mode_t mode), (path, mode)) \
    X(creat64, (const char *path, mode_t mode), (path, mode)) \
    X(__open_2, (const char *path, int flags), (path, flags)) \
    X(__open64_2, (const char *path, int flags), (path, flags)) \
    X(__openat_2, (int base, const char *path, int flags), (base, path, flags)) \
    X(__openat64_2, (int base, const char *path, int flags), (base, path, flags)) \
    X(mkstemp, (char *path), (path)) \
    X(mkstemp64, (char *path), (path)) \
    X(mkostemp, (char *path, int flags), (path, flags)) \
    X(mkostemp64, (char *path, int flags), (path, flags)) \
    X(mkstemps, (char *path, int suffix), (path, suffix)) \
    X(mkstemps64, (char *path, int suffix), (path, suffix)) \
    X(mkostemps, (char *path, int suffix, int flags), (path, suffix, flags)) \
    X(mkostemps64, (char *path, int suffix, int flags), (path, suffix, flags)) \
    X(socket, (int family, int type, int protocol), (family, type, protocol)) \
    X(epoll_create, (int size), (size)) \
    X(epoll_create1, (int flags), (flags)) \
    X(eventfd, (unsigned count, int flags), (count, flags)) \
    X(memfd_create, (const char *name, unsigned flags), (name, flags)) \
    X(timerfd_create, (clockid_t clock, int flags), (clock, flags)) \
    X(inotify_init, (void), ()) \
    X(inotify_init1, (int flags), (flags)) \
    X(posix_openpt, (int flags), (flags))

#define RETURNING_STREAM(X) \
    X(fopen, (const char *path, const char *mode), (path, mode)) \
    X(fopen64, (const char *path, const char *mode), (path, mode)) \
    X(freopen, (const char *path, const char *mode, FILE *stream), (path, mode, stream_closing(stream))) \
    X(freopen64, (const char *path, const char *mode, FILE *stream), (path, mode, stream_closing(stream))) \
    X(tmpfile, (void), ()) \
    X(tmpfile64, (void), ())
/* clang-format on */

#define X(function, parameters, arguments)                  \
    EXPORT int function parameters;                         \
    int function parameters                                 \
    {                                                       \
        return descriptor_opened(NEXT(function) arguments); \
    }
RETURNING_DESCRIPTOR(X)
#undef X

#define X(function, parameters, arguments)              \
    EXPORT FILE *function parameters                    \
    {                                                   \
        return stream_opened(NEXT(function) arguments); \
    }
RETURNING_STREAM(X)
#undef X

/* `open` and `fcntl` take one more argument or none. Both ABIs let us pass on one that was never given. */
#define LAST_ARGUMENT(type, before)     \
    __extension__({                     \
        va_list rest;                   \
        va_start(rest, before);         \
        type last = va_arg(rest, type); \
        va_end(rest);                   \
        last;                           \
    })

#define DEFINE_VARIADIC(open, openat, fcntl)                                                        \
    EXPORT int open(const char *path, int flags, ...)                                               \
    {                                                                                               \
        return descriptor_opened(NEXT(open)(path, flags, LAST_ARGUMENT(mode_t, flags)));            \
    }                                                                                               \
    EXPORT int openat(int base, const char *path, int flags, ...)                                   \
    {                                                                                               \
        return descriptor_opened(NEXT(openat)(base, path, flags, LAST_ARGUMENT(mode_t, flags)));    \
    }                                                                                               \
    EXPORT int fcntl(int fd, int command, ...)                                                      \
    {                                                                                               \
        int result = NEXT(fcntl)(fd, command, LAST_ARGUMENT(void *, command));                      \
        return command == F_DUPFD || command == F_DUPFD_CLOEXEC ? copy_opened(fd, result) : result; \
    }

DEFINE_VARIADIC(open, openat, fcntl)
DEFINE_VARIADIC(open64, openat64, fcntl64)

EXPORT int dup(int fd)
{
    return copy_opened(fd, NEXT(dup)(fd));
}

EXPORT int dup2(int fd, int number)
{
    int result = NEXT(dup2)(fd, number);
    return fd == number ? result : copy_opened(fd, result);
}

EXPORT int dup3(int fd, int number, int flags)
{
    return copy_opened(fd, NEXT(dup3)(fd, number, flags));
}

EXPORT int accept(int fd, __SOCKADDR_ARG peer, socklen_t *length)
{
    return connection_accepted(descriptor_opened(NEXT(accept)(fd, peer, length)));
}

EXPORT int accept4(int fd, __SOCKADDR_ARG peer, socklen_t *length, int flags)
{
    return connection_accepted(descriptor_opened(NEXT(accept4)(fd, peer, length, flags)));
}

EXPORT int signalfd(int fd, const sigset_t *signals, int flags)
{
    int result = NEXT(signalfd)(fd, signals, flags);
    return fd == -1 ? descriptor_opened(result) : result;
}

EXPORT int pipe(int fds[2])
{
    return pair_opened(NEXT(pipe)(fds), fds);
}

EXPORT int pipe2(int fds[2], int flags)
{
    /* libunwind would keep a pipe for testing addresses, and use its numbers after the program has reused
     * them. */
    if (this_thread.in_libunwind) {
        errno = EMFILE;
        return -1;
    }
    return pair_opened(NEXT(pipe2)(fds, flags), fds);
}

EXPORT int socketpair(int family, int type, int protocol, int fds[2])
{
    return pair_opened(NEXT(socketpair)(family, type, protocol, fds), fds);
}

EXPORT DIR *opendir(const char *path)
{
    DIR *directory = NEXT(opendir)(path);
    descriptor_opened(directory ? dirfd(directory) : -1);
    return directory;
}

static void note_received(struct msghdr *message)
{
    for (struct cmsghdr *part = CMSG_FIRSTHDR(message); part; part = CMSG_NXTHDR(message, part))
        if (part->cmsg_level == SOL_SOCKET && part->cmsg_type == SCM_RIGHTS)
            for (size_t i = 0; CMSG_LEN((i + 1) * sizeof(int)) <= part->cmsg_len; i++)
                descriptor_opened(((const int *)CMSG_DATA(part))[i]);
}

EXPORT ssize_t recvmsg(int fd, struct msghdr *message, int flags)
{
    ssize_t length = NEXT(recvmsg)(fd, message, flags);
    if (length >= 0)
        note_received(message);
    return connection_received(fd, length, flags);
}

EXPORT int recvmmsg(int fd, struct mmsghdr *messages, unsigned capacity, int flags, struct timespec *timeout)
{
    int count = NEXT(recvmmsg)(fd, messages, capacity, flags, timeout);
    for (int i = 0; i < count; i++)
        note_received(&messages[i].msg_hdr);
    return count;
}

EXPORT int close(int fd)
{
    closing(fd, fd);
    return NEXT(close)(fd);
}

EXPORT int fclose(FILE *stream)
{
    return NEXT(fclose)(stream_closing(stream));
}

EXPORT int closedir(DIR *directory)
{
    /* glibc accepts NULL, though its header tells the compiler otherwise. */
    DIR *volatile given = directory;
    if (given)
        closing(dirfd(given), dirfd(given));
    return NEXT(closedir)(directory);
}

EXPORT int close_range(unsigned first, unsigned last, int flags)
{
    if (!(flags & ONLY_ON_EXEC) && first <= INT_MAX)
        closing((int)first, (int)MIN(last, INT_MAX));
    return NEXT(close_range) ? NEXT(close_range)(first, last, flags)
                             : (int)syscall(CLOSE_RANGE_CALL, first, last, flags);
}

EXPORT void closefrom(int first)
{
    closing(MAX(first, 0), INT_MAX);
    if (NEXT(closefrom))
        NEXT(closefrom)(first);
    else
        for (long fd = MAX(first, 0), end = sysconf(_SC_OPEN_MAX); fd < end; fd++)
            syscall(SYS_close, fd);
}
