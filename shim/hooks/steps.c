/* What include/mleak/mleak.h calls. */
#include "shim/tracker/progress.h"
#include "shim/tracker/tracker.h"

void mleak_mark_step(void);

EXPORT void mleak_mark_step(void)
{
    if (tracker_enter()) {
        progress_step();
        tracker_leave_heap();
    }
}
