#include "heap/process/rtti.h"

#include "heap/process/demangle.h"

#include <string.h>

enum { WORD = sizeof(uintptr_t) };

/* The two words before a virtual table are the offset to the whole object, and its type_info. */
static uintptr_t type_info_of(struct memory *memory, GArray *images, uintptr_t vtable)
{
    uintptr_t before[2];
    if (vtable % WORD || !ranges_at(images, vtable - sizeof before) ||
        !memory_read(memory, vtable - sizeof before, before, sizeof before) || before[0] || before[1] % WORD)
        return 0;
    return ranges_at(images, before[1]) ? before[1] : 0;
}

static bool read_name(struct memory *memory, GArray *images, uintptr_t type_info,
                      char name[LONGEST_MANGLED_NAME])
{
    uintptr_t at = type_info ? memory_word(memory, type_info + WORD) : 0;
    if (!ranges_at(images, at))
        return false;
    for (size_t i = 0; i < LONGEST_MANGLED_NAME && memory_read(memory, at + i, &name[i], 1); i++) {
        if (!name[i])
            return i > 0 && g_utf8_validate(name, -1, NULL);
        if (g_ascii_iscntrl(name[i]))
            break;
    }
    return false;
}

static bool begins_with_code(struct memory *memory, uintptr_t vtable)
{
    const struct region *region = memory_region_at(memory, memory_word(memory, vtable));
    return region && region->executable;
}

/* A type_info is itself an object, of one of three classes. */
static bool describes_a_class(struct memory *memory, GArray *images, uintptr_t type_info, uintptr_t vtable)
{
    char kind[LONGEST_MANGLED_NAME];
    if (!read_name(memory, images, type_info_of(memory, images, memory_word(memory, type_info)), kind))
        return false;
    /* With a virtual base, a class has a table even if it has no virtual function. */
    if (strcmp(kind, "N10__cxxabiv121__vmi_class_type_infoE") == 0)
        return true;
    return (strcmp(kind, "N10__cxxabiv117__class_type_infoE") == 0 ||
            strcmp(kind, "N10__cxxabiv120__si_class_type_infoE") == 0) &&
           begins_with_code(memory, vtable);
}

static char *without_control_block(const char *name)
{
    if (!g_str_has_prefix(name, "std::_Sp_counted_ptr_inplace<") &&
        !g_str_has_prefix(name, "std::__shared_ptr_emplace<"))
        return g_strdup(name);
    const char *within = strchr(name, '<') + 1;
    return g_strndup(within, template_argument_length(within));
}

char *rtti_class_of(struct memory *memory, GArray *images, uintptr_t vtable)
{
    char mangled[LONGEST_MANGLED_NAME];
    uintptr_t type_info = type_info_of(memory, images, vtable);
    if (!type_info || !describes_a_class(memory, images, type_info, vtable) ||
        !read_name(memory, images, type_info, mangled))
        return NULL;
    /* GCC puts a star before the name of a class that is private to its file. */
    g_autofree char *name = demangle_briefly(mangled + (mangled[0] == '*'));
    return name ? without_control_block(name) : NULL;
}
