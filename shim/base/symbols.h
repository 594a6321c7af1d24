/* Looks up symbols past our own hooks. All but is_in_shim take the loader's lock. */
#ifndef MLEAK_BASE_SYMBOLS_H
#define MLEAK_BASE_SYMBOLS_H

#include <stdbool.h>

/* dlsym that leaves no error for the program's dlerror to find. */
void *find_symbol(void *handle, const char *name);

/* These three look in libraries that are loaded already, keep them loaded, and never find one of our hooks.
 */
void *find_in_library(const char *library, const char *name);
void *find_near(const void *address, const char *name); /* in the library that holds the address */

/* What `user` would have called without us. RTLD_NEXT is not enough, as Python loads libraries privately. */
void *find_displaced(const char *name, const void *user, const char *library);

bool is_in_shim(const void *address);

void clear_loader_error(void);

/* Whether two addresses lie in one loaded file. */
bool in_same_module(const void *first, const void *second);

#endif
