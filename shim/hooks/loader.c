/* The dynamic loader. dlopen is left alone: a wrapper would become its caller, and lose the real one's
 * RUNPATH. */
#include "shim/base/next.h"
#include "shim/stack/native.h"
#include "shim/stack/recipe.h"
#include "shim/tracker/tracker.h"

#include <dlfcn.h>

/* libunwind calls this to find unwind tables. The real one takes the loader's lock. */
EXPORT int dl_iterate_phdr(int (*visit)(struct dl_phdr_info *, size_t, void *), void *context)
{
    if (!this_thread.in_libunwind)
        return NEXT(dl_iterate_phdr)(visit, context);
    const struct module *module = recipe_module_in_question();
    if (!module)
        return 0;
    struct dl_phdr_info info = {.dlpi_addr = module->bias,
                                .dlpi_name = "mleak:none", /* so that it opens no file for .debug_frame */
                                .dlpi_phdr = module->segments,
                                .dlpi_phnum = (ElfW(Half))module->segment_count};
    return visit(&info, sizeof info, context);
}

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
