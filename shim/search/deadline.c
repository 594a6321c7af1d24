#include "shim/search/deadline.h"

#include "shim/base/lock.h"
#include "shim/base/side_stack.h"

#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { PIECES_PER_READING = 64, LONGEST_SIGNAL_DELAY_NS = 5000000, NS_PER_SECOND = 1000000000 };

static struct deadline {
    enum deadline_state state;
    uint64_t seconds, started, signals_delivered;
    unsigned pieces;
} deadline;

/* Past libc, whose clock a preloaded library may speed up or stop. */
static uint64_t real_time_ns(void)
{
    struct timespec now = {0};
    syscall(SYS_clock_gettime, CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_SECOND + (uint64_t)now.tv_nsec;
}

void deadline_start(uint64_t seconds)
{
    deadline = (struct deadline){.seconds = seconds, .started = real_time_ns()};
}

static enum deadline_state look_up(void)
{
    uint64_t now = real_time_ns();
    lock_heartbeat();
    if (now - deadline.signals_delivered >= LONGEST_SIGNAL_DELAY_NS) {
        deadline.signals_delivered = now;
        if (side_stack_deliver_signals() & REQUESTS_TO_STOP)
            return DEADLINE_INTERRUPTED;
    }
    return (now - deadline.started) / NS_PER_SECOND < deadline.seconds ? DEADLINE_AHEAD : DEADLINE_PASSED;
}

bool deadline_allows_more(void)
{
    if (deadline.state == DEADLINE_AHEAD && ++deadline.pieces % PIECES_PER_READING == 0)
        deadline.state = look_up();
    return deadline.state == DEADLINE_AHEAD;
}

enum deadline_state deadline_state(void)
{
    return deadline.state;
}
