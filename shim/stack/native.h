/* The calling thread's native frames. Callers hold the tracker's lock. */
#ifndef MLEAK_STACK_NATIVE_H
#define MLEAK_STACK_NATIVE_H

#include "capture/format.h"
#include "shim/base/arch.h"

#include <stdbool.h>

enum {
    FRAME_IN_INTERPRETER = MLEAK_MODULE_INTERPRETER,
    FRAME_IN_LOADER = MLEAK_MODULE_LOADER,
    FRAME_IN_LIBC = 4,
    FRAME_IN_SHIM = 8,
    FRAME_IN_PROGRAM = 16,
    FRAME_EVALUATES_PYTHON = 32
};

struct native_frame {
    mleak_ref record;
    uint32_t flags;
    uint64_t fingerprint; /* of this frame and all its callers */
    uintptr_t stack_end;  /* the frame's locals lie below this */
};

enum { NATIVE_DEPTH = 256 };

/* Innermost first, without the shim's own at that end. Valid until the next walk. */
const struct native_frame *native_walk(size_t *count);

/* Spares the walks the shim's own frames, by starting them at a caller's, until it is given NULL. */
void native_walk_from(const struct registers *registers);

/* For when a module has been unloaded; `inherited` says that a fork has wiped the memory already. */
void native_forget(bool inherited);

/* Whether reading a word at the address would succeed. */
bool is_readable(uintptr_t address);

#endif
