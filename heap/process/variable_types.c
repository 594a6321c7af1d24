#include "heap/process/variable_types.h"

#include "heap/process/demangle.h"

#include <dwarf.h>
#include <glib.h>
#include <stdbool.h>
#include <stdlib.h>

/* A debug build of a framework has gigabytes of entries, and a type is not worth minutes. */
enum { MOST_ENTRIES = 4 << 20, DEEPEST = 32 };

struct variable_types {
    GHashTable *by_address; /* of Dwarf_Die */
    size_t entries_left;
};

static bool address_of(Dwarf_Die *variable, Dwarf_Addr *address)
{
    Dwarf_Attribute location, indexed;
    Dwarf_Op *operations;
    size_t count;
    if (!dwarf_attr(variable, DW_AT_location, &location) ||
        dwarf_getlocation(&location, &operations, &count) != 0 || count != 1)
        return false;
    *address = operations->number;
    return operations->atom == DW_OP_addr ||
           (operations->atom == DW_OP_addrx && dwarf_getlocation_attr(&location, operations, &indexed) == 0 &&
            dwarf_formaddr(&indexed, address) == 0);
}

static void index_entry(struct variable_types *types, Dwarf_Die *entry)
{
    Dwarf_Addr address;
    if (dwarf_tag(entry) != DW_TAG_variable || !address_of(entry, &address))
        return;
    Dwarf_Die *copy = g_new(Dwarf_Die, 1);
    *copy = *entry;
    g_hash_table_insert(types->by_address, GSIZE_TO_POINTER(address), copy);
}

static bool may_hold_variables(Dwarf_Die *entry)
{
    int tag = dwarf_tag(entry);
    return tag == DW_TAG_namespace || tag == DW_TAG_subprogram || tag == DW_TAG_lexical_block;
}

static void index_unit(struct variable_types *types, Dwarf_Die *unit)
{
    Dwarf_Die path[DEEPEST];
    int depth = dwarf_child(unit, path) == 0 ? 0 : -1;
    for (; depth >= 0 && types->entries_left; types->entries_left--) {
        index_entry(types, &path[depth]);
        if (depth + 1 < DEEPEST && may_hold_variables(&path[depth]) &&
            dwarf_child(&path[depth], &path[depth + 1]) == 0)
            depth++;
        else
            while (depth >= 0 && dwarf_siblingof(&path[depth], &path[depth]) != 0)
                depth--;
    }
}

struct variable_types *variable_types_new(Dwarf *dwarf)
{
    struct variable_types *types = g_new(struct variable_types, 1);
    *types = (struct variable_types){g_hash_table_new_full(NULL, NULL, NULL, g_free), MOST_ENTRIES};
    Dwarf_Off offset = 0, next;
    size_t header_size;
    Dwarf_Die unit;
    for (; types->entries_left && dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0;
         offset = next)
        if (dwarf_offdie(dwarf, offset + header_size, &unit))
            index_unit(types, &unit);
    return types;
}

void variable_types_free(struct variable_types *types)
{
    if (types)
        g_hash_table_unref(types->by_address);
    g_free(types);
}

static bool follow_type(Dwarf_Die *entry)
{
    Dwarf_Attribute attribute;
    return dwarf_formref_die(dwarf_attr_integrate(entry, DW_AT_type, &attribute), entry);
}

static void prepend_qualified(GString *text, Dwarf_Die *type)
{
    g_string_prepend(text, dwarf_diename(type));
    Dwarf_Die *scopes = NULL;
    for (int i = 1, count = dwarf_getscopes_die(type, &scopes); i < count - 1; i++) {
        const char *scope = dwarf_diename(&scopes[i]);
        if (scope && dwarf_tag(&scopes[i]) != DW_TAG_subprogram)
            g_string_prepend(g_string_prepend(text, "::"), scope);
    }
    free(scopes);
}

/* What a type without a name adds to the one that it is made from, or NULL if it cannot be written so. */
static const char *suffix_of(Dwarf_Die *type)
{
    switch (dwarf_tag(type)) {
    case DW_TAG_pointer_type:
        return "*";
    case DW_TAG_reference_type:
    case DW_TAG_rvalue_reference_type:
        return "&";
    case DW_TAG_array_type:
        return "[]";
    case DW_TAG_const_type:
    case DW_TAG_volatile_type:
    case DW_TAG_restrict_type:
    case DW_TAG_atomic_type:
        return "";
    default:
        return NULL;
    }
}

char *variable_type_at(struct variable_types *types, Dwarf_Addr address)
{
    const Dwarf_Die *variable = g_hash_table_lookup(types->by_address, GSIZE_TO_POINTER(address));
    if (!variable)
        return NULL;
    g_autoptr(GString) text = g_string_new(NULL);
    Dwarf_Die type = *variable;
    for (int depth = 0; depth < DEEPEST; depth++) {
        if (!follow_type(&type))
            return depth ? g_strconcat("void", text->str, NULL) : NULL;
        if (dwarf_diename(&type)) {
            prepend_qualified(text, &type);
            return shorten_cxx_name(text->str);
        }
        if (!suffix_of(&type))
            break;
        g_string_prepend(text, suffix_of(&type));
    }
    return NULL;
}
