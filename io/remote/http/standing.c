#include "io/remote/http/standing.h"

#include "io/remote/base/budget.h"
#include "io/remote/base/locks.h"
#include "io/remote/http/run.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

/* Each holds a socket, and memory that cannot be evicted. */
enum { MOST_STANDING = 16, SHARE_OF_BUDGET = 8 };

struct standing {
    struct run run;
    struct request *request;
    bool rests;
    LIST_ENTRY(standing) link;
};

/*
 * Covers the list, and all of each member that rests. It comes between the library lock and the state lock,
 * so a fork never finds it held.
 */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, standing) all;
static unsigned count;

static void hang_up(struct standing *standing)
{
    struct run *run = &standing->run;
    if (!run->session)
        return;
    sigset_t signals;
    pipe_signal_block(&signals);
    if (run->lanes->attempt.request)
        attempt_stop(&run->lanes->attempt, run->session);
    session_return(run->session);
    run->session = NULL;
    pipe_signal_restore(&signals);
}

struct standing *standing_open(struct request *request)
{
    struct standing *standing = NULL;
    libraries_enter();
    pthread_mutex_lock(&lock);
    if (count < MOST_STANDING && count < budget_limit() / SHARE_OF_BUDGET / LANE_MEMORY &&
        budget_take(LANE_MEMORY)) {
        if ((standing = calloc(1, sizeof *standing))) {
            standing->request = standing->run.waiting = request;
            standing->run.lane_count = 1;
            LIST_INSERT_HEAD(&all, standing, link);
            count++;
        } else {
            budget_return(LANE_MEMORY);
        }
    }
    pthread_mutex_unlock(&lock);
    libraries_leave();
    return standing;
}

void standing_close(struct standing *standing)
{
    libraries_enter();
    pthread_mutex_lock(&lock);
    LIST_REMOVE(standing, link);
    count--;
    pthread_mutex_unlock(&lock);
    hang_up(standing);
    libraries_leave();
    budget_return(LANE_MEMORY);
    free(standing);
}

static void set_resting(struct standing *standing, bool rests)
{
    pthread_mutex_lock(&lock);
    standing->rests = rests;
    pthread_mutex_unlock(&lock);
}

static mleak_io_code go_on(struct standing *standing)
{
    struct run *run = &standing->run;
    struct lane *lane = run->lanes;
    if (run->session && run->session->inherited)
        hang_up(standing);
    if (!run->session && !(run->session = session_take()))
        return io_fail_memory(&run->error, standing->request->path);
    run->session->streams = true;
    /* The time at rest was not the server's silence. */
    lane->attempt.active_at = now_ms();
    lane->failing_since = lane->failures_in_a_row = lane->stalls = 0;
    standing->request->is_full = false;
    CURLcode result = attempt_resume(&lane->attempt);
    if (result != CURLE_OK)
        IO_TRY(run_settle(run, lane, attempt_judge(&lane->attempt, result, &run->error)));
    return run_drive(run, standing->request);
}

mleak_io_code standing_continue(struct standing *standing, struct mleak_io_error *error)
{
    sigset_t signals;
    pipe_signal_block(&signals);
    libraries_enter();
    set_resting(standing, false);
    mleak_io_code code = go_on(standing);
    if (code != MLEAK_IO_OK && error)
        *error = standing->run.error;
    set_resting(standing, true);
    libraries_leave();
    pipe_signal_restore(&signals);
    return code;
}

/* A request to the bucket itself may remove any of its objects. */
static bool is_in_the_way(const struct request *reading, const struct request *change)
{
    return strcmp(reading->bucket, change->bucket) == 0 &&
           (!*change->key || strcmp(reading->key, change->key) == 0);
}

static void hang_up_resting(const struct request *change)
{
    pthread_mutex_lock(&lock);
    for (struct standing *each = LIST_FIRST(&all); each; each = LIST_NEXT(each, link))
        if (each->rests && (!change || is_in_the_way(each->request, change)))
            hang_up(each);
    pthread_mutex_unlock(&lock);
}

void standing_give_way(const struct request *change)
{
    if (change->bucket && strcmp(change->method, "GET") != 0 && strcmp(change->method, "HEAD") != 0)
        hang_up_resting(change);
}

void standing_hang_up_all(void)
{
    hang_up_resting(NULL);
}
