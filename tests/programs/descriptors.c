/* Keeps descriptors from each source in a function named keep_*, and gives one back by each means in
 * release_*. */
#include "support.h"

#include <dirent.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/timerfd.h>
#include <sys/un.h>
#include <sys/wait.h>

#define NUL "/dev/null"

static volatile int read_only = O_RDONLY; /* unknown to the compiler, which then calls the fortified open */
static int pair[2], channel[2], listener;
static struct sockaddr_un address = {AF_UNIX, "socket"};

static void knock(void)
{
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(!connect(fd, (struct sockaddr *)&address, sizeof address) && !close(fd));
}

static int pass_descriptor(int many)
{
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof(int))];
    } control = {{.cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS}};
    char byte = 0;
    struct mmsghdr message = {.msg_hdr = {.msg_iov = &(struct iovec){&byte, 1},
                                          .msg_iovlen = 1,
                                          .msg_control = &control,
                                          .msg_controllen = sizeof control}};
    CHECK(sendmsg(channel[0], &message.msg_hdr, 0) == 1);
    return many ? recvmmsg(channel[1], &message, 1, 0, NULL) : (int)recvmsg(channel[1], &message.msg_hdr, 0);
}

static int close_in_vfork_child(int fd)
{
    pid_t child = vfork();
    if (!child)
        _exit(close(fd));
    return waitpid(child, NULL, 0);
}

static int close_unseen(int fd)
{
    return (int)syscall(SYS_close, fd) + close(dup(0));
}

/* clang-format off */
#define CASES(X) \
    X(keep_open, open(NUL, O_RDONLY)) \
    X(keep_open64, open64(NUL, O_RDONLY)) \
    X(keep_fortified_open, open(NUL, read_only)) \
    X(keep_fortified_open64, open64(NUL, read_only)) \
    X(keep_openat, openat(AT_FDCWD, NUL, O_RDONLY)) \
    X(keep_fortified_openat, openat(AT_FDCWD, NUL, read_only)) \
    X(keep_creat, creat("created", 0600)) \
    X(keep_mkstemp, mkstemp((char[]){"fileXXXXXX"})) \
    X(keep_fopen, fileno(fopen(NUL, "r"))) \
    X(keep_fopen64, fileno(fopen64(NUL, "r"))) \
    X(keep_freopen, fileno(freopen(NUL, "w", fopen(NUL, "r")))) \
    X(keep_tmpfile, fileno(tmpfile())) \
    X(keep_opendir, dirfd(opendir("/"))) \
    X(keep_dup, dup(0)) \
    X(keep_dup2, dup2(0, 100)) \
    X(keep_dup3, dup3(0, 101, 0)) \
    X(keep_fcntl, fcntl(0, F_DUPFD_CLOEXEC, 3)) \
    X(keep_two_from_pipe, pipe(pair)) \
    X(keep_two_from_pipe2, pipe2(pair, 0)) \
    X(keep_two_from_socketpair, socketpair(AF_UNIX, SOCK_STREAM, 0, pair)) \
    X(keep_socket, socket(AF_UNIX, SOCK_DGRAM, 0)) \
    X(keep_accept, (knock(), accept(listener, NULL, NULL))) \
    X(keep_accept4, (knock(), accept4(listener, NULL, NULL, 0))) \
    X(keep_epoll, epoll_create1(0)) \
    X(keep_eventfd, eventfd(0, 0)) \
    X(keep_memfd, memfd_create("kept", 0)) \
    X(keep_timerfd, timerfd_create(CLOCK_MONOTONIC, 0)) \
    X(keep_signalfd, signalfd(-1, &(sigset_t){0}, 0)) \
    X(keep_inotify, inotify_init1(0)) \
    X(keep_recvmsg, pass_descriptor(0)) \
    X(keep_recvmmsg, pass_descriptor(1)) \
    X(keep_despite_vfork_child, close_in_vfork_child(dup(0))) \
    X(keep_despite_close_on_exec, close_range(dup2(0, 102), 102, CLOSE_RANGE_CLOEXEC)) \
    X(keep_replacement, dup2(0, open(NUL, O_RDONLY))) \
    X(release_by_close, close(dup(0))) \
    X(release_by_fclose, fclose(fdopen(dup(0), "r"))) \
    X(release_by_closedir, closedir(opendir("/"))) \
    X(release_by_pclose, pclose(popen("true", "r"))) \
    X(release_by_close_range, close_range(dup2(0, 200), dup2(0, 201), 0)) \
    X(release_by_closefrom, (closefrom(dup2(0, 300)), 0)) \
    X(release_unseen, close_unseen(dup(0)))
/* clang-format on */

#define X(name, call)        \
    NOINLINE void name(void) \
    {                        \
        CHECK((call) >= 0);  \
    }
CASES(X)
#undef X

int main(int argc, char **argv)
{
    listener = socket(AF_UNIX, SOCK_STREAM, 0);
    CHECK(!bind(listener, (struct sockaddr *)&address, sizeof address) && !listen(listener, 4));
    CHECK(!socketpair(AF_UNIX, SOCK_DGRAM, 0, channel));
#define X(name, call) name();
    CASES(X)
#undef X
    if (has_argument(argc, argv, "exec"))
        execlp("true", "true", (char *)NULL);
}
