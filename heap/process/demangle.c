#include "heap/process/demangle.h"

#include <glib.h>
#include <setjmp.h>
#include <stdbool.h>
#include <string.h>

/* From libiberty's demangle.h. conda-forge has the library, but not that header. */
enum { DMGL_TYPES = 1 << 4 };
int cplus_demangle_v3_callback(const char *mangled, int options, void (*write)(const char *, size_t, void *),
                               void *context);

/* Each back-reference can double a name. */
enum { LONGEST_NAME = 16384, MOST_REFERENCES_WITH_PACKS = 20 };

struct output {
    jmp_buf full;
    size_t length;
    char text[LONGEST_NAME + 1];
};

/* This form of the demangler keeps all on the stack, so it is safe to jump out of. */
static void append(const char *text, size_t length, void *context)
{
    struct output *output = context;
    if (length > LONGEST_NAME - output->length)
        longjmp(output->full, 1);
    memcpy(output->text + output->length, text, length);
    output->length += length;
    output->text[output->length] = '\0';
}

/* It searches the whole of a parameter pack's pattern before it writes anything. */
static bool may_take_too_long(const char *mangled)
{
    if (!strstr(mangled, "Dp") && !strstr(mangled, "sp") && !strstr(mangled, "sZ") && !strstr(mangled, "sP"))
        return false;
    unsigned references = 0;
    for (const char *at = mangled; (at = strchr(at, 'S')); at++)
        references += at[1 + strspn(at + 1, "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")] == '_';
    return references > MOST_REFERENCES_WITH_PACKS;
}

static bool demangle_into(const char *mangled, struct output *output)
{
    output->length = 0;
    if (setjmp(output->full))
        return false;
    return cplus_demangle_v3_callback(mangled, DMGL_TYPES, append, output) && output->length;
}

char *demangle_briefly(const char *mangled)
{
    struct output output;
    if (strlen(mangled) > LONGEST_MANGLED_NAME || may_take_too_long(mangled) ||
        !demangle_into(mangled, &output))
        return NULL;
    return shorten_cxx_name(output.text);
}

unsigned template_argument_length(const char *argument)
{
    unsigned length = 0;
    for (unsigned depth = 0; argument[length]; length++) {
        char letter = argument[length];
        if (!depth && strchr(",>)", letter))
            break;
        depth += (letter == '<' || letter == '(') - (letter == '>' || letter == ')');
    }
    return length;
}

static void replace_all(GString *text, const char *old, const char *new)
{
    for (const char *found = text->str; (found = strstr(found, old));) {
        gssize at = found - text->str;
        g_string_insert(g_string_erase(text, at, (gssize)strlen(old)), at, new);
        found = text->str + at;
    }
}

static void drop_arguments(GString *text, const char *beginning)
{
    for (const char *found = text->str; (found = strstr(found, beginning));)
        g_string_erase(text, found - text->str, 1 + template_argument_length(found + 1));
}

char *shorten_cxx_name(const char *name)
{
    static const char *const noise[] = {"__cxx11::", "__1::", "[abi:cxx11]", "(anonymous namespace)::"};
    static const char *const defaults[] = {", std::allocator<",      ", std::char_traits<",
                                           ", std::default_delete<", ", std::equal_to<",
                                           ", std::hash<",           ", std::less<"};
    GString *text = g_string_new(name);
    for (size_t i = 0; i < G_N_ELEMENTS(noise); i++)
        replace_all(text, noise[i], "");
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        drop_arguments(text, defaults[i]);
    replace_all(text, " >", ">");
    replace_all(text, "std::basic_string<char>", "std::string");
    return g_string_free(text, false);
}
