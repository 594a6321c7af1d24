/* The shim's constructor. All that needs the loader's lock is done here, once. */
#include "common/folder.h"
#include "shim/base/command.h"
#include "shim/base/executable.h"
#include "shim/base/notice.h"
#include "shim/base/options.h"
#include "shim/base/side_stack.h"
#include "shim/base/symbols.h"
#include "shim/gauges/allocator.h"
#include "shim/hooks/hooks.h"
#include "shim/hooks/next.h"
#include "shim/process/image.h"
#include "shim/process/inheritance.h"
#include "shim/process/package.h"
#include "shim/process/tree.h"
#include "shim/stack/python.h"
#include "shim/stack/unwind_rule.h"
#include "shim/tracker/gate.h"
#include "shim/tracker/state.h"
#include "shim/tracker/tracker.h"
#include "shim/writer/writer.h"

#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int at_thread_exit(void (*)(void *), void *, void *) __asm__("__cxa_thread_atexit_impl");

static void before_fork(void)
{
    if (tracker_enter()) {
        unwind_rules_begin_fork();
        tracker_leave();
    }
}

static void after_fork_in_parent(void)
{
    unwind_rules_end_fork(false);
}

static void before_exit_handlers(void *unused)
{
    (void)unused;
    image_begin_exit();
}

static void after_exit_handlers(int status, void *unused)
{
    (void)unused;
    /* libc would do this next. Doing it now puts the report after the program's own last words. */
    if (!tracker_is_confined && tree_is_root() && ftrylockfile(stdout) == 0) {
        fflush_unlocked(stdout);
        funlockfile(stdout);
    }
    image_finish(MLEAK_END_EXITED, status & 0xff);
}

static void install_handlers(void)
{
    static char in_this_module;
    pthread_atfork(before_fork, after_fork_in_parent, image_begin_forked);
    tracker_on_bare_fork(image_begin_forked);
    /* exit runs the thread's own destructors first, and last the handlers that were registered before main.
     */
    at_thread_exit(before_exit_handlers, NULL, &in_this_module);
    on_exit(after_exit_handlers, NULL);
}

/* gcc's ASan otherwise refuses to start behind another library. It loses nothing behind the shim, which
 * passes every call on. A program's own definition comes first. */
EXPORT const char *asan_default_options(void) __asm__("__asan_default_options");
const char *asan_default_options(void)
{
    return ASAN_LINK_OPTION;
}

/* Sanitizers stand in front of much of libc, where an allocator replaces only its own family. */
static bool malloc_is_a_sanitizers(void)
{
    return in_same_module(find_symbol(RTLD_DEFAULT, "malloc"), find_symbol(RTLD_DEFAULT, "sigaction"));
}

static void start_recording(char **arguments)
{
    static char executable[PATH_MAX];
    if (readlink("/proc/self/exe", executable, sizeof executable - 1) < 0)
        snprintf(executable, sizeof executable, "%s", program_invocation_name);
    next_resolve_all();
    allocator_identify();
    modules_start();
    python_find();
    package_find(arguments);
    command_find();
    inheritance_start();
    bool can_unwind = unwind_rules_start();
    if (!side_stack_start() || !image_begin(executable, tree_is_root() ? MLEAK_IMAGE_ROOT : 0)) {
        notice("cannot write to %s (%s), so nothing is recorded", tree_folder(), error_text(errno));
        return;
    }
    if (executable_names("_cgo_topofstack"))
        capture->flags |= MLEAK_IMAGE_EXITS_UNSEEN;
    install_handlers();
    new_delete_hooks_start();
    python_hooks_start();
    thread_hooks_start();
    if (!can_unwind)
        capture_note_loss(MLEAK_LOSS_NO_UNWINDER);
    if (!heap_hooks_are_reached())
        capture_note_loss(malloc_is_a_sanitizers() ? MLEAK_LOSS_SANITIZER : MLEAK_LOSS_BYPASSED);
}

/* glibc gives a constructor main's arguments. */
__attribute__((constructor)) static void start(__attribute__((unused)) int count, char **arguments)
{
    int saved_errno = errno;
    this_thread.busy = this_thread.starting = true;
    /* With the shim exported from a shell, `mleak report` would otherwise be the newest run. */
    if (!find_symbol(RTLD_DEFAULT, "mleak_is_the_command") && !tracker_is_confined) {
        bool joined = tree_join();
        if (!joined || tree_is_root())
            notices_enable();
        options_read();
        if (!joined)
            tree_create();
        if (tree_folder()[0])
            start_recording(arguments);
    }
    if (tracker_state != RECORDING)
        tracker_stop();
    this_thread.busy = this_thread.starting = false;
    errno = saved_errno;
}
