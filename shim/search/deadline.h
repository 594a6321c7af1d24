/* Bounds the search for lost blocks, which holds up the program's exit. Runs on the side stack, under the
 * tracker's lock.
 */
#ifndef MLEAK_SEARCH_DEADLINE_H
#define MLEAK_SEARCH_DEADLINE_H

#include <stdbool.h>
#include <stdint.h>

enum deadline_state { DEADLINE_AHEAD, DEADLINE_PASSED, DEADLINE_INTERRUPTED };

void deadline_start(uint64_t seconds);

/* Call after each small piece of work. Lets signals through, and returns false once the work must stop. */
bool deadline_allows_more(void);

enum deadline_state deadline_state(void);

#endif
