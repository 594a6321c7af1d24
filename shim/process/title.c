#include "shim/process/title.h"

#include "common/scheduler.h"
#include "shim/base/side_stack.h"
#include "shim/gauges/settings.h"
#include "shim/tracker/gate.h"
#include "shim/writer/writer.h"

#include <errno.h>

/* Each is stored once, but a title may hold a counter. */
enum { MOST_TITLES = 128, TITLE_SIZE = 128 };

static unsigned recorded;

static void record(void *unused)
{
    (void)unused;
    char title[TITLE_SIZE] = "";
    memcpy(title, program_invocation_name, strnlen(program_invocation_name, sizeof title - 1));
    uint64_t length = capture->length;
    settings_note(TITLE_SETTING, title);
    recorded += capture->length != length;
}

/* setproctitle writes the title over the arguments, and passes those on. Any other name is a thread's. */
void title_note(const char *name)
{
    if (!name || name != program_invocation_name || !tracker_enter_own_process())
        return;
    if (recorded < MOST_TITLES)
        run_on_side_stack(record, NULL);
    tracker_leave_quietly();
}
