#include "reports/model/native_names.h"

#include <setjmp.h>

/* From libiberty's demangle.h. conda-forge has the library, but not that header. */
enum { DMGL_NO_OPTS = 0 };
int rust_demangle_callback(const char *mangled, int options, void (*write)(const char *, size_t, void *),
                           void *context);

enum { LONGEST_NAME = 16384, HASH_DIGITS = 16 };

static const char *const plumbing_crates[] = {
    /* The standard library and its allocators */
    "alloc::", "core::", "std::", "__rustc::", "jemallocator::", "tikv_jemallocator::", "mimalloc::",
    /* Containers */
    "hashbrown::", "indexmap::", "smallvec::",
    /* Bindings and schedulers */
    "pyo3::", "rayon::", "rayon_core::", "crossbeam_deque::", "tokio::runtime::", NULL};

struct output {
    jmp_buf full;
    size_t length;
    char text[LONGEST_NAME];
};

/* Each back-reference can double a name, and the demangler has no other way to be stopped. */
static void add_piece(const char *piece, size_t length, void *context)
{
    struct output *output = context;
    if (output->length + length > sizeof output->text)
        longjmp(output->full, 1);
    output->length = (size_t)((char *)mempcpy(output->text + output->length, piece, length) - output->text);
}

static bool demangle_symbol(const char *symbol, struct output *output)
{
    output->length = 0;
    if (setjmp(output->full))
        return false;
    return rust_demangle_callback(symbol, DMGL_NO_OPTS, add_piece, output) && output->length;
}

/* The demangler counts through a binder's lifetimes (`G` and a number) without writing, however many they
 * are. A `Z` is valid in a name and not in a binder's place, so with those the symbol tells which it has. */
static bool has_huge_binder(const char *symbol, struct output *scratch)
{
    g_autofree char *probe = g_strdup(symbol);
    for (char *at = probe + 1; (at = strchr(at, 'G')); at++)
        if (strchr("FD", at[-1]) && g_ascii_isalnum(at[1]) && g_ascii_isalnum(at[2]) &&
            g_ascii_isalnum(at[3]))
            *at = 'Z';
    return strcmp(probe, symbol) != 0 && !demangle_symbol(probe, scratch);
}

static bool ends_in_hash(const char *function)
{
    size_t length = strlen(function), tail = strlen("::h") + HASH_DIGITS;
    return length > tail && g_str_has_prefix(function + length - tail, "::h") &&
           strspn(function + length - HASH_DIGITS, "0123456789abcdef") == HASH_DIGITS;
}

/* A symbol of Rust's legacy scheme is valid C++ too, so that demangler has taken it apart. */
static char *legacy_symbol(const char *function)
{
    g_auto(GStrv) parts = g_strsplit(function, "::", -1);
    GString *symbol = g_string_new("_ZN");
    for (char **part = parts; *part; part++)
        g_string_append_printf(symbol, "%zu%s", strlen(*part), *part);
    return g_string_free(g_string_append_c(symbol, 'E'), false);
}

static char *demangle_rust(const char *function)
{
    g_autofree char *legacy = ends_in_hash(function) ? legacy_symbol(function) : NULL;
    if (!legacy && !g_str_has_prefix(function, "_R") && !g_str_has_prefix(function, "_ZN"))
        return NULL;
    struct output output;
    if (!legacy && has_huge_binder(function, &output))
        return NULL;
    return demangle_symbol(legacy ? legacy : function, &output) ? g_strndup(output.text, output.length)
                                                                : NULL;
}

char *readable_function(const struct location *location)
{
    char *rust = location->function && !location->frame->python ? demangle_rust(location->function) : NULL;
    return rust ? rust : g_strdup(location->function);
}

bool is_rust_plumbing(const char *brief)
{
    for (const char *const *crate = plumbing_crates; *crate; crate++)
        if (g_str_has_prefix(brief, *crate))
            return true;
    /* What pyo3's macros add to a crate, and the methods of built-in types. */
    return g_str_has_suffix(brief, "::trampoline") || g_str_has_prefix(brief, "__rust_") ||
           g_str_has_prefix(brief, "str::") || strchr("[(*&", brief[0]);
}

/* Keeps the brackets with which a name may begin, and what is directly in them. */
static GString *without_generics(const char *name)
{
    GString *out = g_string_new(NULL);
    int depth = 0, kept = name[0] == '<';
    for (const char *letter = name; *letter; letter++) {
        if (*letter == '<' && ++depth == kept + 1 && out->len >= 2 && out->str[out->len - 1] == ':')
            g_string_truncate(out, out->len - 2);
        if (depth <= kept)
            g_string_append_c(out, *letter);
        if (*letter == '>' && depth && letter[-1] != '-' && !--depth)
            kept = 0;
    }
    return out;
}

static const char *without_reference(const char *type)
{
    static const char *const marks[] = {"&", "mut ", "dyn "};
    for (size_t i = 0; i < G_N_ELEMENTS(marks); i++)
        type += g_str_has_prefix(type, marks[i]) ? strlen(marks[i]) : 0;
    return type;
}

char *brief_rust_name(const char *function)
{
    g_autofree char *name = demangle_rust(function);
    if (!name)
        return NULL;
    g_autoptr(GString) brief = without_generics(name);
    char *end = brief->str[0] == '<' ? g_strrstr(brief->str, ">::") : NULL;
    if (!end)
        return g_strdup(brief->str);
    *end = '\0';
    char *as = g_strrstr(brief->str, " as ");
    if (as)
        *as = '\0';
    /* A trait that is implemented for `T` or for `Vec` says more than the type does. */
    const char *type = without_reference(brief->str + 1);
    bool type_tells = strstr(type, "::") && !strchr(type, ' ') && !is_rust_plumbing(type);
    return g_strconcat(as && !type_tells ? as + strlen(" as ") : type, end + 1, NULL);
}

char *start_of_cxx_symbol(const char *function)
{
    if (strncmp(function, "_Z", 2) != 0)
        return NULL;
    const char *at = function + 1 + strspn(function + 1, "ZNKL");
    GString *scopes = g_string_new(g_str_has_prefix(at, "St") ? "std" : "");
    at += scopes->len ? strlen("St") : 0;
    while (g_ascii_isdigit(*at)) {
        char *name;
        guint64 length = g_ascii_strtoull(at, &name, 10);
        if (length > strlen(name))
            break;
        if (!g_str_has_prefix(name, "_GLOBAL__N"))
            g_string_append_len(g_string_append(scopes, scopes->len ? "::" : ""), name, (gssize)length);
        at = name + length;
    }
    return g_string_free(scopes, !scopes->len);
}
