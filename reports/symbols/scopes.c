#include "reports/symbols/scopes.h"

#include "reports/symbols/by_address.h"

#include <dwarf.h>
#include <stdbool.h>

struct extent {
    Dwarf_Addr start, end;
    Dwarf_Die entry;
};

struct scopes {
    Dwfl_Module *module;
    Dwarf_Addr bias;
    GArray *units;         /* of struct extent, by address; NULL until the file's own index fails */
    GHashTable *functions; /* a unit's position in the file -> the same of its functions */
};

struct scopes *scopes_new(Dwfl_Module *module)
{
    struct scopes *scopes = g_new(struct scopes, 1);
    *scopes = (struct scopes){
        module, .functions = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref)};
    return scopes;
}

void scopes_free(struct scopes *scopes)
{
    if (scopes->units)
        g_array_unref(scopes->units);
    g_hash_table_unref(scopes->functions);
    g_free(scopes);
}

static int add_extents(Dwarf_Die *entry, void *extents)
{
    struct extent extent = {.entry = *entry};
    Dwarf_Addr base;
    /* The linker moves what it discards to address 0. */
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &extent.start, &extent.end)) > 0;)
        if (extent.start && extent.start < extent.end)
            g_array_append_vals(extents, &extent, 1);
    return DWARF_CB_OK;
}

static int compare_extents(gconstpointer first, gconstpointer second)
{
    const struct extent *one = first, *other = second;
    return (one->start > other->start) - (one->start < other->start);
}

static Dwarf_Die *entry_at(GArray *extents, Dwarf_Addr address)
{
    struct extent *extent = last_starting_by(extents, address);
    return extent && address < extent->end ? &extent->entry : NULL;
}

Dwarf_Die *scopes_unit_at(struct scopes *scopes, Dwarf_Addr address, Dwarf_Addr *bias)
{
    Dwarf_Die *unit = dwfl_module_addrdie(scopes->module, address, bias);
    if (unit && dwarf_haspc(unit, address - *bias) > 0)
        return unit;
    if (!scopes->units) { /* clang writes no index of addresses */
        scopes->units = g_array_new(false, false, sizeof(struct extent));
        for (unit = NULL; (unit = dwfl_module_nextcu(scopes->module, unit, &scopes->bias));)
            add_extents(unit, scopes->units);
        g_array_sort(scopes->units, compare_extents);
    }
    *bias = scopes->bias;
    return entry_at(scopes->units, address - *bias);
}

static GArray *functions_of(struct scopes *scopes, Dwarf_Die *unit)
{
    GArray *functions = g_hash_table_lookup(scopes->functions, unit->addr);
    if (!functions) {
        functions = g_array_new(false, false, sizeof(struct extent));
        dwarf_getfuncs(unit, add_extents, functions, 0);
        g_array_sort(functions, compare_extents);
        g_hash_table_insert(scopes->functions, unit->addr, functions);
    }
    return functions;
}

GArray *scopes_inlined_at(struct scopes *scopes, Dwarf_Die *unit, Dwarf_Addr address)
{
    GArray *inlined = g_array_new(false, false, sizeof(Dwarf_Die));
    Dwarf_Die *function = entry_at(functions_of(scopes, unit), address), entry;
    for (int ended = function ? dwarf_child(function, &entry) : 1; !ended;) {
        int tag = dwarf_tag(&entry);
        bool around =
            tag != DW_TAG_variable && tag != DW_TAG_formal_parameter && dwarf_haspc(&entry, address) > 0;
        if (around && tag == DW_TAG_inlined_subroutine)
            g_array_append_vals(inlined, &entry, 1);
        ended = around ? dwarf_child(&entry, &entry) : dwarf_siblingof(&entry, &entry);
    }
    return inlined;
}
