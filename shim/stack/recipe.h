/* How to get from a frame to its caller. libunwind works that out once for each return address; the answer
 * is kept as a recipe, which needs no library, no lock and no memory for each thread. */
#ifndef MLEAK_STACK_RECIPE_H
#define MLEAK_STACK_RECIPE_H

#include "shim/stack/modules.h"

enum formula_base { FROM_NOTHING, FROM_SP, FROM_FP };

/* With no load: base + first. With one: *(base + first) + second. With two: *(*(base + first) + second). */
struct formula {
    uint8_t base, loads;
    int32_t first, second;
};

struct recipe {
    struct formula pc, sp, fp; /* the caller's */
};

/* Loads libunwind. Returns false if it is missing. */
bool recipes_start(void);

/* Finds the recipe for `address`, in `module` or, if that is NULL, in generated code. Returns false if the
 * answer is only a guess that should not be kept. The caller holds the tracker's lock and runs aside. */
bool recipe_for(uintptr_t address, const struct module *module, struct recipe *recipe);

/* Whether the frame is one that the kernel built for a signal handler. */
static inline bool recipe_leaves_signal(const struct recipe *recipe)
{
    return recipe->sp.loads == 1 && recipe->pc.loads == 1;
}

/* libunwind has locks of its own, which a child must not inherit held. Beginning needs the tracker's lock. */
void recipes_begin_fork(void);
void recipes_end_fork(bool in_child);

#endif
