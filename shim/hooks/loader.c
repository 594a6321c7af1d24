/* The dynamic loader. dlopen is left alone: a wrapper would become its caller, and lose the real one's
 * RUNPATH. */
#include "shim/base/next.h"
#include "shim/stack/modules.h"
#include "shim/stack/native.h"
#include "shim/tracker/tracker.h"

#include <dlfcn.h>

/* Another module may take the addresses of one that goes. */
EXPORT int dlclose(void *handle)
{
    int result = NEXT(dlclose)(handle);
    if (tracker_enter()) {
        if (modules_may_have_gone())
            native_forget(false);
        tracker_leave();
    }
    return result;
}
