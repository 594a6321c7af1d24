#ifndef MLEAK_BASE_EXECUTABLE_H
#define MLEAK_BASE_EXECUTABLE_H

#include <stdbool.h>

/* Whether the program itself, and not one of its libraries, defines or uses this dynamic symbol. */
bool executable_names(const char *symbol);

#endif
