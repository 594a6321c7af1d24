#include "shim/hooks/connections.h"

#include "shim/base/thread.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/writer/writer.h"

#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { ACCEPTED = 1, AWAITS_REQUEST = 2, ALL = 3 };
enum { STATE_BITS = 2, STATES_PER_BYTE = 4, MOST_DESCRIPTORS = 1 << 18 };

/* Not in the shim's pages, which a fork wipes: servers accept, and then fork. A vfork child shares the table
 * but not the descriptors, hence tracker_enter_own_process. */
static uint8_t states[MOST_DESCRIPTORS / STATES_PER_BYTE];

static uint8_t *byte_of(int fd)
{
    return &states[(unsigned)fd / STATES_PER_BYTE];
}

static unsigned shift_of(int fd)
{
    return (unsigned)fd % STATES_PER_BYTE * STATE_BITS;
}

static bool is_in_table(int fd)
{
    return (unsigned)fd < MOST_DESCRIPTORS;
}

static unsigned state_of(int fd)
{
    return is_in_table(fd) ? __atomic_load_n(byte_of(fd), __ATOMIC_RELAXED) >> shift_of(fd) & ALL : 0;
}

static void set(int fd, unsigned bits)
{
    __atomic_fetch_or(byte_of(fd), bits << shift_of(fd), __ATOMIC_RELAXED);
}

/* Returns whether any was set. */
static bool clear(int fd, unsigned bits)
{
    return __atomic_fetch_and(byte_of(fd), ~(bits << shift_of(fd)), __ATOMIC_RELAXED) >> shift_of(fd) & bits;
}

/* Unix sockets are left out, as Python's multiprocessing accepts one for each tensor that it passes. */
static bool is_internet_socket(int fd)
{
    sa_family_t family = AF_UNSPEC;
    socklen_t length = sizeof family;
    syscall(SYS_getsockname, fd, &family, &length);
    return family == AF_INET || family == AF_INET6;
}

int connection_accepted(int fd)
{
    if (is_in_table(fd) && tracker_enter_own_process()) {
        if (is_internet_socket(fd)) {
            set(fd, ACCEPTED | AWAITS_REQUEST);
            capture->flags |= MLEAK_IMAGE_ACCEPTED;
        }
        tracker_leave();
    }
    return fd;
}

int connection_copied(int fd, int copy)
{
    if (state_of(fd) && is_in_table(copy) && tracker_enter_own_process()) {
        set(copy, state_of(fd));
        tracker_leave();
    }
    return copy;
}

void connection_forget(int fd)
{
    if (state_of(fd))
        clear(fd, ALL);
}

SLOW_PATH static void count_request(int fd)
{
    if (!tracker_enter_own_process())
        return;
    if (clear(fd, AWAITS_REQUEST))
        tracker_request();
    tracker_leave();
}

ssize_t connection_received(int fd, ssize_t length, int flags)
{
    if (UNLIKELY(state_of(fd) == ALL) && length > 0 && !(flags & (MSG_PEEK | MSG_OOB | MSG_ERRQUEUE)))
        count_request(fd);
    return length;
}

void connection_sending(int fd)
{
    if (UNLIKELY(state_of(fd) == ACCEPTED))
        set(fd, AWAITS_REQUEST);
}
