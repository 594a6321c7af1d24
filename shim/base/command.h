/* Running the mleak command that is installed beside the shim. */
#ifndef MLEAK_BASE_COMMAND_H
#define MLEAK_BASE_COMMAND_H

#include <stdbool.h>

enum { CHILD_STACK = 64 << 10, CANNOT_RUN = 127 };

/* Takes the loader's lock. */
void command_find(void);

bool command_exists(void);

/* For a child that shares its memory. Fills in `arguments[0]`, and returns CANNOT_RUN if it returns at all.
 */
int command_exec(char **arguments);

#endif
