/* Which loaded file holds an address. The loader's lock is never taken: waiting for it deadlocks against the
 * GIL, and after fork. Callers hold the tracker's lock and run on the side stack. */
#ifndef MLEAK_STACK_MODULES_H
#define MLEAK_STACK_MODULES_H

#include "capture/format.h"

#include <link.h>
#include <stdbool.h>

struct module {
    uintptr_t start, end, bias;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const void *link_map;
    mleak_ref record;
    uint32_t flags; /* MLEAK_MODULE_* */
};

void modules_start(void);

/* Valid until the next call. NULL for generated code. */
const struct module *module_at(uintptr_t address);

/* The readable segment that holds the address, or NULL. */
const ElfW(Phdr) * module_segment_at(const struct module *module, uintptr_t address);

/* The kernel leaves holes between the segments of the program and of the loader, where others get loaded. */
static inline bool module_contains(const struct module *module, uintptr_t address)
{
    return address >= module->start && address < module->end && module_segment_at(module, address);
}

/* Copies the build id from a run of ELF notes, and returns its length, or 0. */
uint32_t build_id_in_notes(const char *notes, size_t length, size_t alignment, uint8_t *build_id);

/* False if every module seen so far is certainly still loaded: most calls of dlclose only drop a reference.
 */
bool modules_may_have_gone(void);

/* For when a module has been unloaded; `inherited` says that a fork has wiped the memory already. */
void modules_forget(bool inherited);

#endif
