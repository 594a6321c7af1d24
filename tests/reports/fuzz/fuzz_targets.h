#ifndef MLEAK_TESTS_FUZZ_TARGETS_H
#define MLEAK_TESTS_FUZZ_TARGETS_H

#include <stddef.h>
#include <stdint.h>

/* Feeds the parser that FUZZ_TARGET names: capture, keepers, pack (uncompressed), suppressions or baseline.
 * Keepers are written beside the capture at FUZZ_RUN, and the last two are applied to the run there. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* How many inputs got as far as a report. */
extern unsigned fuzz_accepted;

#endif
