/* Recognises code that stands between a cause and its allocation. It decides how stacks are grouped and
 * folded, and never whether something leaks. */
#ifndef MLEAK_SYMBOLS_PLUMBING_H
#define MLEAK_SYMBOLS_PLUMBING_H

#include "reports/model/run.h"

/* `function` may be NULL. */
bool is_native_plumbing(const struct module *module, const char *function);

bool is_python_plumbing(const struct frame *frame);

#endif
