/* Usage: conversation CASE, or conversation RECEIVING_CALL SENDING_CALL. Plays both sides of a connection. */
#include "signals/loopback.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/sendfile.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/wait.h>

ssize_t checked_read(int, void *, size_t, size_t) __asm__("__read_chk");
ssize_t checked_recv(int, void *, size_t, size_t, int) __asm__("__recv_chk");
ssize_t checked_recvfrom(int, void *, size_t, size_t, int, void *, void *) __asm__("__recvfrom_chk");

static int client, server;
static char byte;

#define CALL(name, call)           \
    if (strcmp(wanted, name) == 0) \
    return call

static ssize_t transfer(const char *wanted)
{
    struct iovec part = {&byte, 1};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    CALL("read", read(server, &byte, 1));
    CALL("__read_chk", checked_read(server, &byte, 1, 1));
    CALL("readv", readv(server, &part, 1));
    CALL("recv", recv(server, &byte, 1, 0));
    CALL("__recv_chk", checked_recv(server, &byte, 1, 1, 0));
    CALL("recvfrom", recvfrom(server, &byte, 1, 0, NULL, NULL));
    CALL("__recvfrom_chk", checked_recvfrom(server, &byte, 1, 1, 0, NULL, NULL));
    CALL("recvmsg", recvmsg(server, &message, 0));
    CALL("write", write(server, &byte, 1));
    CALL("writev", writev(server, &part, 1));
    CALL("send", send(server, &byte, 1, 0));
    CALL("sendto", sendto(server, &byte, 1, 0, NULL, 0));
    CALL("sendmsg", sendmsg(server, &message, 0));
    CALL("sendfile", sendfile(server, open("/proc/self/exe", O_RDONLY), NULL, 1));
    CALL("sendfile64", sendfile64(server, open("/proc/self/exe", O_RDONLY), NULL, 1));
    return -1;
}

static void exchange(const char *receiving, const char *sending)
{
    put(client);
    errno = EDOM;
    CHECK(transfer(receiving) == 1 && errno == EDOM && transfer(sending) == 1);
    get(client);
}

static void plain(void)
{
    exchange("read", "write");
}

static void in_pieces(void)
{
    for (int i = 0; i < 3; i++) {
        put(client);
        get(server);
    }
    put(server);
    put(server);
}

static void peeked(void)
{
    put(client);
    CHECK(recv(server, &byte, 1, MSG_PEEK) == 1);
    put(server);
    get(server);
}

static void nothing_arrives(void)
{
    CHECK(recv(server, &byte, 1, MSG_DONTWAIT) == -1 && errno == EAGAIN);
    CHECK(read(-1, &byte, 1) == -1 && write(1 << 30, &byte, 1) == -1 && errno == EBADF);
    CHECK(!close(client) && read(server, &byte, 1) == 0);
}

static void copied(void)
{
    int original = server,
        copies[] = {dup(server), dup2(server, 100), dup3(server, 101, 0), fcntl(server, F_DUPFD, 0)};
    CHECK(!close(original));
    for (int i = 0; i < 4; i++) {
        server = copies[i];
        plain();
    }
}

static void replaced(void)
{
    CHECK(dup2(open("/dev/zero", O_RDONLY), server) == server);
    get(server);
}

static void closed(void)
{
    CHECK(!close(server) && syscall(SYS_openat, AT_FDCWD, "/dev/zero", O_RDONLY) == server);
    get(server);
}

static void closed_unseen(void)
{
    CHECK(!syscall(SYS_close, server) && open("/dev/zero", O_RDONLY) == server);
    get(server);
}

static void closed_by_vfork_child(void)
{
    pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (!child)
        _exit(close(server)); /* NOLINT(clang-analyzer-unix.Vfork) */
    CHECK(waitpid(child, NULL, 0) == child);
    plain();
}

static void on_signal(int number)
{
    (void)number;
    plain();
}

static void in_handler(void)
{
    CHECK(!sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal}, NULL) && !raise(SIGUSR1));
}

static void *wait_for_request(void *unused)
{
    get(server);
    return unused;
}

static void cancelled(void)
{
    pthread_t thread;
    void *result;
    CHECK(!pthread_create(&thread, NULL, wait_for_request, NULL) && !pthread_cancel(thread));
    CHECK(!pthread_join(thread, &result) && result == PTHREAD_CANCELED);
    plain();
}

static int listen_on_unix_socket(void)
{
    int listener = socket(AF_UNIX, SOCK_STREAM, 0);
    struct sockaddr any_name = {.sa_family = AF_UNIX};
    CHECK(!bind(listener, &any_name, sizeof any_name.sa_family) && !listen(listener, 1));
    return listener;
}

#define CASE(function)      \
    {                       \
#function, function \
    }

static const struct {
    const char *name;
    void (*play)(void);
} cases[] = {CASE(in_pieces),  CASE(peeked),    CASE(nothing_arrives), CASE(copied),
             CASE(replaced),   CASE(closed),    CASE(closed_unseen),   CASE(closed_by_vfork_child),
             CASE(in_handler), CASE(cancelled), {"unix_socket", plain}};

int main(int argc, char **argv)
{
    int listener = has_argument(argc, argv, "unix_socket") ? listen_on_unix_socket() : listen_on_loopback();
    client = connect_to(listener);
    server = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
    if (argc == 3) {
        for (int i = 0; i < 5; i++)
            exchange(argv[1], argv[2]);
        return 0;
    }
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        if (has_argument(argc, argv, cases[i].name)) {
            cases[i].play();
            return 0;
        }
    }
    return 2;
}
