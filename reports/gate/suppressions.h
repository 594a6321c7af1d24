/* Suppression files, in LeakSanitizer's syntax and a little more. docs/ci.md specifies them. */
#ifndef MLEAK_GATE_SUPPRESSIONS_H
#define MLEAK_GATE_SUPPRESSIONS_H

#include "reports/model/report.h"

struct suppressions;

struct suppressions *suppressions_new(void);
void suppressions_free(struct suppressions *suppressions);

/* Adds a file's entries. Returns false, with a message for the caller to free, if any line is bad. */
bool suppressions_read(struct suppressions *suppressions, const char *path, char **problem);

/* The first entry that matches the stack, or NULL. All that match count as used from then on. The stack's
 * locations must belong to one run throughout. */
const struct suppression *suppressions_match(struct suppressions *suppressions, const struct trace *trace);

/* The same for a finding's keepers. Each must match an entry, and together they must have most of it. */
const struct suppression *suppressions_match_keepers(struct suppressions *suppressions, GPtrArray *keepers);

/* Appends struct suppression pointers. */
void suppressions_add_unused(const struct suppressions *suppressions, GPtrArray *unused);

#endif
