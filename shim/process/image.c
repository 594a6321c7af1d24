#include "shim/process/image.h"

#include "common/system.h"
#include "shim/base/notice.h"
#include "shim/base/options.h"
#include "shim/base/pages.h"
#include "shim/base/side_stack.h"
#include "shim/gauges/settings.h"
#include "shim/process/children.h"
#include "shim/process/package.h"
#include "shim/process/reporter.h"
#include "shim/process/scheduled.h"
#include "shim/process/tree.h"
#include "shim/search/page_map.h"
#include "shim/stack/python.h"
#include "shim/stack/unwind_rule.h"
#include "shim/tracker/events.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"
#include "shim/tracker/tracker.h"
#include "shim/writer/writer.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

static const char *program;
static bool has_own_capture; /* for when asking the kernel is forbidden */

static void describe_process(uint32_t flags)
{
    capture->machine = machine_identity();
    capture->process_start = process_start_time(0);
    capture->started_ns = time_ns(CLOCK_REALTIME);
    capture->pid = getpid();
    capture->parent_pid = getppid();
    capture->rank = tree_rank();
    capture->flags = flags | MLEAK_IMAGE_PHASES | (options.exact ? MLEAK_IMAGE_EXACT : 0) |
                     (options.keepers ? MLEAK_IMAGE_SNAPSHOTS : 0) |
                     (python.version && !python.readable ? MLEAK_IMAGE_PYTHON_UNKNOWN : 0);
    host_name(capture->host, sizeof capture->host);
    tree_run_name(capture->run, sizeof capture->run);
    capture->python_version = python.version;
    capture->allocator = allocator_kind();
    capture->floor_bytes = options.floor_bytes;
    capture->floor_count = options.floor_count;
    char text[PATH_MAX];
    long length = read_small_file("/proc/self/cmdline", text, sizeof text);
    capture->command = capture_string(text, (size_t)MAX(length, 0));
    capture->executable = capture_string(program, strlen(program));
    if (getcwd(text, sizeof text))
        capture->directory = capture_string(text, strlen(text));
}

bool image_begin(const char *executable, uint32_t flags)
{
    program = executable;
    if (!tracker_prepare(tree_folder()))
        return false;
    describe_process(flags);
    package_note();
    if (!(flags & MLEAK_IMAGE_FORKED)) {
        scheduled_start(executable);
        settings_note_environment();
    }
    return has_own_capture = tracker_start();
}

static void restart(void *unused)
{
    (void)unused;
    struct mleak_header *parent = capture;
    uint32_t inherited = parent->losses & (1u << MLEAK_LOSS_BYPASSED | 1u << MLEAK_LOSS_SANITIZER |
                                           1u << MLEAK_LOSS_NO_UNWINDER);
    int parent_pid = parent->pid;
    page_map_note_fork();
    if (!image_begin(program, MLEAK_IMAGE_FORKED)) {
        __atomic_fetch_or(&parent->losses, 1u << MLEAK_LOSS_CHILD, __ATOMIC_RELAXED);
        return;
    }
    capture->losses |= inherited;
    if (parent_pid) /* a daemon's parent may have exited already */
        capture->parent_pid = parent_pid;
    raw_unmap(parent, options.max_capture);
}

void image_begin_forked(void)
{
    has_own_capture = false;
    notices_disable();
    unwind_rules_end_fork(true);
    if (tracker_state != RECORDING)
        return;
    if (this_thread.busy) {
        /* A signal handler forked while this thread was in the tracker, where the child may yet return. */
        tracker_stop();
        capture_detach();
        return;
    }
    int saved_errno = errno;
    this_thread.busy = true;
    side_stack_forget();
    run_on_side_stack(restart, NULL);
    this_thread.busy = false;
    errno = saved_errno;
}

/* For what no snapshot may outlive, also if the tracker is closed to this thread. */
static bool enter_to_end(void)
{
    if (tracker_enter_own_process())
        return true;
    if (!tracker_is_confined && tracker_is_own_process()) {
        int saved_errno = errno;
        snapshots_abandon(&tracker.snapshots);
        errno = saved_errno;
    }
    return false;
}

void image_begin_exit(void)
{
    if (!enter_to_end())
        return;
    notices_keep_stream();
    tracker_end_work();
    tracker_leave();
}

static void seal(void *unused)
{
    (void)unused;
    capture_seal();
}

static void note_end(enum mleak_end end, int status)
{
    capture->status = status;
    capture->end = end;
}

void image_finish(enum mleak_end end, int status)
{
    static bool finished;
    if (tracker_is_confined) {
        if (has_own_capture)
            note_end(end, status);
        return;
    }
    if (!tracker_is_own_process() || __atomic_exchange_n(&finished, true, __ATOMIC_ACQ_REL))
        return;
    bool entered = enter_to_end();
    if (entered) {
        tracker_finish();
        children_note_last();
    }
    note_end(end, status);
    if (entered) {
        tracker_stop();
        run_on_side_stack(seal, NULL);
        tracker_leave();
    }
    if (tree_is_root() && options.report)
        show_report(tree_folder());
}

static void flush(void *unused)
{
    (void)unused;
    capture_flush(true);
}

/* Leaves the caller with the tracker's lock, unless it returns false. */
static bool stop_early(enum mleak_loss reason)
{
    if (!tracker_enter_own_process())
        return false;
    tracker_tick();
    snapshots_finish(&tracker.snapshots, false);
    gauges_read_last(&tracker.gauges);
    capture_note_loss(reason);
    run_on_side_stack(flush, NULL);
    tracker_stop();
    return true;
}

static void point_to_report(void *unused)
{
    (void)unused;
    if (tree_is_root() && options.report)
        notice("for the report, run: mleak report %s", tree_folder());
}

void image_confine(void)
{
    /* A vfork child's filter is not its parent's. */
    if (tracker_is_confined || (tracker_state == RECORDING && tracker_is_borrowed()))
        return;
    if (stop_early(MLEAK_LOSS_CONFINED)) {
        run_on_side_stack(point_to_report, NULL);
        tracker_leave();
    }
    tracker_is_confined = true;
}

void image_give_up_memory(void)
{
    if (!stop_early(MLEAK_LOSS_LOCKED))
        return;
    tracker_release_memory();
    tracker_leave();
}

static void set_end(enum mleak_end end)
{
    if (!enter_to_end())
        return;
    snapshots_finish(&tracker.snapshots, true);
    capture->end = end;
    run_on_side_stack(flush, NULL);
    tracker_leave();
}

void image_before_exec(void)
{
    set_end(MLEAK_END_REPLACED);
}

void image_after_failed_exec(void)
{
    set_end(MLEAK_END_NONE);
}
