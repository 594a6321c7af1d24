/* How to get from a frame to its caller. libunwind works that out once for each return address; the answer
 * is kept as a rule, which needs no library, no lock and no memory for each thread. */
#ifndef MLEAK_STACK_UNWIND_RULE_H
#define MLEAK_STACK_UNWIND_RULE_H

#include "shim/stack/modules.h"

enum register_base { FROM_NOTHING, FROM_SP, FROM_FP };

/* With no load: base + first. With one: *(base + first) + second. With two: *(*(base + first) + second). */
struct register_rule {
    uint8_t base, loads;
    int32_t first, second;
};

struct unwind_rule {
    struct register_rule pc, sp, fp; /* the caller's */
};

/* Loads libunwind. Returns false if it is missing. */
bool unwind_rules_start(void);

/* Finds the rule for `address`, in `module` or, if that is NULL, in generated code. Returns false if the
 * answer is only a guess that should not be kept. The caller holds the tracker's lock and runs on the side
 * stack. */
bool unwind_rule_for(uintptr_t address, const struct module *module, struct unwind_rule *rule);

/* Whether the frame is one that the kernel built for a signal handler. */
static inline bool unwind_rule_leaves_signal(const struct unwind_rule *rule)
{
    return rule->sp.loads == 1 && rule->pc.loads == 1;
}

/* libunwind has locks of its own, which a child must not inherit held. Beginning needs the tracker's lock. */
void unwind_rules_begin_fork(void);
void unwind_rules_end_fork(bool in_child);

#endif
