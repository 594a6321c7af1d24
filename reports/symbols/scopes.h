/* Finds the debugging entries around an address. libdw's own functions for this read a whole unit for each
 * address, which takes seconds in a program that was optimised at link time. */
#ifndef MLEAK_SYMBOLS_SCOPES_H
#define MLEAK_SYMBOLS_SCOPES_H

#include <elfutils/libdwfl.h>
#include <glib.h>

struct scopes;

struct scopes *scopes_new(Dwfl_Module *module);
void scopes_free(struct scopes *scopes);

/* NULL if no unit covers the address. `bias` is what the unit's addresses are short by. */
Dwarf_Die *scopes_unit_at(struct scopes *scopes, Dwarf_Addr address, Dwarf_Addr *bias);

/* Of Dwarf_Die: the inlined calls around one of the unit's own addresses, outermost first. For the caller to
 * free. */
GArray *scopes_inlined_at(struct scopes *scopes, Dwarf_Die *unit, Dwarf_Addr address);

#endif
