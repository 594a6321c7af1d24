#include "reports/symbols/elf_file.h"

#include "reports/symbols/by_address.h"
#include "reports/symbols/scopes.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

/* From libiberty's demangle.h. conda-forge has the library, but not that header. */
enum { DMGL_NO_OPTS = 0 };
char *cplus_demangle_v3(const char *mangled, int options);

struct function {
    uint64_t start, size;
    const char *name;
};

struct elf_file {
    Dwfl *session;
    Dwfl_Module *module;
    GArray *functions; /* by address; libdw's own look-up goes through every symbol each time */
    GStringChunk *strings;
    struct scopes *scopes;
};

static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                         .find_debuginfo = dwfl_standard_find_debuginfo,
                                         .section_address = dwfl_offline_section_address};

static bool is_the_one_that_ran(const struct elf_file *file, const struct module *module,
                                const struct stat *found)
{
    if (!module->build_id.length)
        return module->file_size == (uint64_t)found->st_size &&
               module->file_modified_ns ==
                   (uint64_t)found->st_mtim.tv_sec * 1000000000 + (uint64_t)found->st_mtim.tv_nsec;
    const unsigned char *id;
    GElf_Addr unused;
    int length =
        dwfl_module_getelf(file->module, &unused) ? dwfl_module_build_id(file->module, &id, &unused) : 0;
    return length > 0 && (uint32_t)MIN(length, LONGEST_BUILD_ID) == module->build_id.length &&
           memcmp(id, module->build_id.bytes, module->build_id.length) == 0;
}

struct elf_file *elf_file_open(const struct module *module, enum remark_kind *reason)
{
    struct stat found;
    if (stat(module->path, &found) != 0 || !S_ISREG(found.st_mode)) {
        *reason = REMARK_FILE_GONE;
        return NULL;
    }
    struct elf_file *file = g_new(struct elf_file, 1);
    *file = (struct elf_file){.session = dwfl_begin(&callbacks), .strings = g_string_chunk_new(4096)};
    file->module = dwfl_report_elf(file->session, module->name, module->path, -1, 0, true);
    dwfl_report_end(file->session, NULL, NULL);
    file->scopes = scopes_new(file->module);
    if (file->module && is_the_one_that_ran(file, module, &found))
        return file;
    *reason = REMARK_FILE_CHANGED;
    elf_file_close(file);
    return NULL;
}

void elf_file_close(struct elf_file *file)
{
    if (!file)
        return;
    scopes_free(file->scopes);
    dwfl_end(file->session);
    if (file->functions)
        g_array_unref(file->functions);
    g_string_chunk_free(file->strings);
    g_free(file);
}

/* Of several names for one function, the plainest sorts last, and is the one found. */
static int compare_functions(gconstpointer first, gconstpointer second)
{
    const struct function *one = first, *other = second;
    if (one->start != other->start)
        return one->start < other->start ? -1 : 1;
    return (int)strspn(other->name, "_") - (int)strspn(one->name, "_");
}

static void list_functions(struct elf_file *file)
{
    file->functions = g_array_new(false, false, sizeof(struct function));
    for (int i = 1, count = dwfl_module_getsymtab(file->module); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(file->module, i, &symbol, &start, NULL, NULL, NULL);
        if (name && *name && GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size &&
            symbol.st_shndx != SHN_UNDEF)
            g_array_append_vals(file->functions, &(struct function){start, symbol.st_size, name}, 1);
    }
    g_array_sort(file->functions, compare_functions);
}

static const char *readable_name(struct elf_file *file, const char *symbol)
{
    /* What follows is a version, or the compiler's name for a part or a copy: .cold, .isra.0 */
    bool is_c_like = symbol[0] == '_' || !strchr(symbol, '.') || strstr(symbol, ".cold") ||
                     g_ascii_isdigit(symbol[strlen(symbol) - 1]);
    g_autofree char *bare =
        g_strndup(symbol, strcspn(symbol, is_c_like && !strchr(symbol, '$') ? ".@" : "@"));
    g_autofree char *demangled = cplus_demangle_v3(bare, DMGL_NO_OPTS);
    return g_string_chunk_insert_const(file->strings, demangled ? demangled : bare);
}

const char *elf_file_function(struct elf_file *file, uint64_t address)
{
    if (!file->functions)
        list_functions(file);
    const struct function *nearest = last_starting_by(file->functions, address);
    /* In a stripped file the nearest symbol is often a neighbour's. */
    return nearest && address - nearest->start < nearest->size ? readable_name(file, nearest->name) : NULL;
}

static const char *text_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static Dwarf_Word number_of(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    return dwarf_formudata(dwarf_attr(entry, name, &attribute), &number) == 0 ? number : 0;
}

static const char *full_path(struct elf_file *file, Dwarf_Die *unit, const char *path)
{
    const char *directory = text_of(unit, DW_AT_comp_dir);
    if (!path || path[0] == '/' || !directory || directory[0] != '/')
        return path;
    g_autofree char *joined = g_canonicalize_filename(path, directory);
    return g_string_chunk_insert_const(file->strings, joined);
}

/* Appends the functions inlined at the address, and leaves `position` at the outermost call. */
static void add_inlined(struct elf_file *file, Dwarf_Die *unit, Dwarf_Addr address,
                        struct source_position *position, GArray *positions)
{
    Dwarf_Files *sources;
    if (dwarf_getsrcfiles(unit, &sources, NULL) != 0)
        return;
    g_autoptr(GArray) inlined = scopes_inlined_at(file->scopes, unit, address);
    for (guint i = inlined->len; i--;) {
        Dwarf_Die *scope = &g_array_index(inlined, Dwarf_Die, i);
        const char *linkage = text_of(scope, DW_AT_linkage_name);
        position->function = linkage && *linkage ? readable_name(file, linkage) : text_of(scope, DW_AT_name);
        g_array_append_vals(positions, position, 1);
        position->path =
            full_path(file, unit, dwarf_filesrc(sources, number_of(scope, DW_AT_call_file), NULL, NULL));
        position->line = (unsigned)number_of(scope, DW_AT_call_line);
    }
}

void elf_file_positions(struct elf_file *file, uint64_t address, GArray *positions)
{
    struct source_position position = {0};
    Dwarf_Addr bias;
    Dwarf_Die *unit = scopes_unit_at(file->scopes, address, &bias);
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    int line;
    if (row && dwarf_lineno(row, &line) == 0) {
        position.path = full_path(file, unit, dwarf_linesrc(row, NULL, NULL));
        position.line = (unsigned)line;
        add_inlined(file, unit, address - bias, &position, positions);
    }
    position.function = elf_file_function(file, address);
    g_array_append_val(positions, position);
}
