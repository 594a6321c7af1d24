/*
 * Preloaded, it gives a process the time in the file that TEST_CLOCK_FILE names; see fake_clock.py. That time
 * stands still while a server works, and leaps over each wait in which nothing can arrive.
 */
#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { LOOK_AGAIN_NS = 2000000, LONGEST_STEP_MS = 100 };

/* In milliseconds since 1970. */
static volatile struct {
    int64_t now;
    int64_t interrupt_at;          /* or 0 */
    int64_t silent_until[1 << 16]; /* by the client's port */
} * shared;

__attribute__((constructor)) static void map_file(void)
{
    const char *path = getenv("TEST_CLOCK_FILE");
    int fd = path ? open(path, O_RDWR) : -1;
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    if (shared == MAP_FAILED)
        abort();
    close(fd);
}

int clock_gettime(clockid_t clock, struct timespec *result)
{
    if (!shared || (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_RAW))
        return (int)syscall(SYS_clock_gettime, clock, result);
    int64_t now = shared->now;
    *result = (struct timespec){now / 1000, now % 1000 * 1000000};
    return 0;
}

time_t time(time_t *result)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return result ? *result = now.tv_sec : now.tv_sec;
}

static bool are_all_silent(const struct pollfd *sockets, nfds_t count)
{
    for (nfds_t i = 0; i < count; i++) {
        struct sockaddr_in address = {0};
        getsockname(sockets[i].fd, (struct sockaddr *)&address, &(socklen_t){sizeof address});
        /* Any other descriptor is libcurl's own. */
        if (address.sin_family == AF_INET && shared->silent_until[ntohs(address.sin_port)] <= shared->now)
            return false;
    }
    return true;
}

static int poll_for_a_step(struct pollfd *sockets, nfds_t count, int timeout_ms)
{
    /* Asked first, so that all which a server sent before it fell silent is seen. */
    bool leaps = are_all_silent(sockets, count);
    int ready = ppoll(sockets, count, &(struct timespec){.tv_nsec = leaps ? 0 : LOOK_AGAIN_NS}, NULL);
    if (ready || !leaps)
        return ready;
    shared->now += timeout_ms;
    if (!shared->interrupt_at || shared->now < shared->interrupt_at)
        return 0;
    shared->interrupt_at = 0;
    raise(SIGINT);
    errno = EINTR;
    return -1;
}

/* The second is what poll becomes under _FORTIFY_SOURCE. */
int fake_poll(struct pollfd *sockets, nfds_t count, int timeout_ms) __asm__("poll");
int fake_checked_poll(struct pollfd *sockets, nfds_t count, int timeout_ms,
                      size_t size) __asm__("__poll_chk");

int fake_poll(struct pollfd *sockets, nfds_t count, int timeout_ms)
{
    if (timeout_ms <= 0)
        return ppoll(sockets, count, timeout_ms ? NULL : &(struct timespec){0}, NULL);
    /* The library waits in short steps. Python waits once, and would take an early return for its timeout. */
    if (timeout_ms > LONGEST_STEP_MS) {
        int ready = 0;
        for (int64_t end = shared->now + timeout_ms; !ready && shared->now < end;)
            ready = poll_for_a_step(sockets, count, LONGEST_STEP_MS);
        return ready;
    }
    return poll_for_a_step(sockets, count, timeout_ms);
}

int fake_checked_poll(struct pollfd *sockets, nfds_t count, int timeout_ms, size_t size)
{
    (void)size;
    return fake_poll(sockets, count, timeout_ms);
}
