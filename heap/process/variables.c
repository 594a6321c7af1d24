#include "heap/process/variables.h"

#include "heap/process/demangle.h"
#include "heap/process/variable_types.h"

#include <elfutils/libdwfl.h>
#include <string.h>

struct symbol {
    uintptr_t start, end;
    const char *raw_name;
    char *name, *type; /* once they are wanted */
};

struct variables {
    Dwfl *session;
    Dwfl_Module *module;
    GArray *symbols; /* ranges; libdw's own look-up goes through every symbol each time */
    struct variable_types *types;
};

static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                         .find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address};

static bool is_the_one_loaded(Dwfl_Module *module, const struct image *image)
{
    const unsigned char *id = NULL;
    GElf_Addr unused;
    if (!dwfl_module_getelf(module, &unused))
        return false;
    int size = dwfl_module_build_id(module, &id, &unused);
    return !image->build_id_size ||
           (size == (int)image->build_id_size && memcmp(id, image->build_id, image->build_id_size) == 0);
}

/* Of several names for one variable, the plainest sorts first, and is the one kept. */
static int compare_symbols(gconstpointer first, gconstpointer second)
{
    const struct symbol *one = first, *other = second;
    if (one->start != other->start)
        return one->start < other->start ? -1 : 1;
    return (int)strspn(one->raw_name, "_") - (int)strspn(other->raw_name, "_");
}

static void list_symbols(struct variables *variables, const struct image *image)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(struct symbol));
    for (int i = 1, count = dwfl_module_getsymtab(variables->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(variables->module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_shndx != SHN_UNDEF &&
            ranges_at(image->data, start))
            g_array_append_vals(all, &(struct symbol){start, start + symbol.st_size, name, NULL, NULL}, 1);
    }
    g_array_sort(all, compare_symbols);
    for (guint i = 0; i < all->len; i++)
        ranges_add(variables->symbols, &g_array_index(all, struct symbol, i));
}

static void clear_symbol(void *item)
{
    struct symbol *symbol = item;
    g_free(symbol->name);
    g_free(symbol->type);
}

struct variables *variables_open(const struct image *image)
{
    struct variables *variables = g_new0(struct variables, 1);
    variables->symbols = g_array_new(false, false, sizeof(struct symbol));
    g_array_set_clear_func(variables->symbols, clear_symbol);
    g_autofree char *path = g_strconcat(image->root, image->path, NULL);
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return variables;
    g_unsetenv("DEBUGINFOD_URLS"); /* or libdw would ask servers for debugging information */
    variables->session = dwfl_begin(&callbacks);
    variables->module = dwfl_report_elf(variables->session, image->path, path, -1, image->bias, true);
    dwfl_report_end(variables->session, NULL, NULL);
    if (variables->module && is_the_one_loaded(variables->module, image))
        list_symbols(variables, image);
    return variables;
}

void variables_close(struct variables *variables)
{
    variable_types_free(variables->types);
    g_array_unref(variables->symbols);
    dwfl_end(variables->session);
    g_free(variables);
}

static char *readable_name(const char *raw)
{
    /* What follows is a version, or tells apart the statics of several functions: cache.0 */
    size_t length = strcspn(raw, "@");
    for (const char *dot = raw; (dot = strchr(dot + 1, '.'));)
        if (g_ascii_isdigit(dot[1]) || g_str_has_prefix(dot, ".lto_priv.") || g_str_has_prefix(dot, ".llvm."))
            length = MIN(length, (size_t)(dot - raw));
    g_autofree char *bare = g_utf8_make_valid(raw, (gssize)length);
    char *demangled = g_str_has_prefix(bare, "_Z") ? demangle_briefly(bare) : NULL;
    return demangled ? demangled : g_steal_pointer(&bare);
}

static char *type_of(struct variables *variables, const struct symbol *symbol)
{
    Dwarf_Addr bias;
    Dwarf *dwarf = dwfl_module_getdwarf(variables->module, &bias);
    if (!dwarf)
        return NULL;
    if (!variables->types)
        variables->types = variable_types_new(dwarf);
    g_autofree char *type = variable_type_at(variables->types, symbol->start - bias);
    return type ? g_utf8_make_valid(type, -1) : NULL;
}

bool variables_at(struct variables *variables, uintptr_t address, struct variable *variable)
{
    struct symbol *symbol = ranges_at(variables->symbols, address);
    if (!symbol)
        return false;
    if (!symbol->name) {
        symbol->name = readable_name(symbol->raw_name);
        symbol->type = type_of(variables, symbol);
    }
    *variable = (struct variable){symbol->start, symbol->end, symbol->name, symbol->type};
    return true;
}
