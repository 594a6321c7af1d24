/* The types of static variables, from DWARF. */
#ifndef MLEAK_HEAP_PROCESS_VARIABLE_TYPES_H
#define MLEAK_HEAP_PROCESS_VARIABLE_TYPES_H

#include <elfutils/libdw.h>

struct variable_types;

/* Goes through all of the file's entries once, since nothing indexes variables by address. */
struct variable_types *variable_types_new(Dwarf *dwarf);
void variable_types_free(struct variable_types *types);

/* Of the variable that starts at this address in the file, or NULL. The caller frees it. */
char *variable_type_at(struct variable_types *types, Dwarf_Addr address);

#endif
