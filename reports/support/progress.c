/* A thread draws the line, as one call into libdw or zstd can take longer than all the rest. */
#include "reports/support/progress.h"

#include "common/folder.h"

#include <glib.h>
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#define QUIET_US G_USEC_PER_SEC
#define REDRAW_US (G_USEC_PER_SEC / 5)

static _Atomic(const char *) stage;
static atomic_uint done, expected;
static GAsyncQueue *stop_requests;
static GThread *drawer;

static void *draw(G_GNUC_UNUSED void *unused)
{
    gint64 started = g_get_monotonic_time();
    guint64 pause = QUIET_US;
    for (; !g_async_queue_timeout_pop(stop_requests, pause); pause = REDRAW_US) {
        char count[32] = "";
        if (expected > 1)
            snprintf(count, sizeof count, " %u of %u", (unsigned)done, (unsigned)expected);
        fprintf(stderr, "\rmleak: %s%s, %d s\033[K", (const char *)stage, count,
                (int)((g_get_monotonic_time() - started) / G_USEC_PER_SEC));
    }
    if (pause != QUIET_US)
        fputs("\r\033[K", stderr);
    return NULL;
}

void progress_start(void)
{
    if (drawer || !isatty(STDERR_FILENO) || g_strcmp0(variable("TERM"), "dumb") == 0)
        return;
    progress_stage("starting", 0);
    if (!stop_requests)
        stop_requests = g_async_queue_new();
    drawer = g_thread_try_new("progress", draw, NULL, NULL);
}

void progress_stop(void)
{
    if (!drawer)
        return;
    g_async_queue_push(stop_requests, drawer);
    g_thread_join(g_steal_pointer(&drawer));
}

void progress_stage(const char *name, unsigned total)
{
    done = 0;
    expected = total;
    stage = name;
}

void progress_advance(void)
{
    done++;
}
