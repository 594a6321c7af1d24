/* The variables that bring the shim into a program that this one starts. All but the first function are safe
 * in a vfork child, and make no system call. */
#ifndef MLEAK_PROCESS_INHERITANCE_H
#define MLEAK_PROCESS_INHERITANCE_H

#include <stdbool.h>
#include <stddef.h>

/* Remembers this process's own, which the program may yet change. Takes the loader's lock. */
void inheritance_start(void);

/* Whether a program that gets these variables will load the shim, and join a tree. */
bool passes_on_shim(char *const *variables);

/* The bytes that inheritance_amend needs, or 0 if the variables are to stay as they are. */
size_t inheritance_room(char *const *variables);

/* Makes a copy in `room`, with the shim put back if the user asked for that, or taken out if the program is
 * confined: its filter would outlast the exec. */
char *const *inheritance_amend(char *const *variables, void *room);

#endif
