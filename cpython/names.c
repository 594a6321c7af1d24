/* What the user calls a reference or a scope. */
#include "cpython/frames.h"
#include "cpython/integers.h"
#include "cpython/known_types.h"
#include "cpython/strings.h"
#include "cpython/visit.h"

#include <inttypes.h>
#include <stdio.h>

static bool read_text(const struct cpython *python, uintptr_t object, char *text, size_t size)
{
    if (size < 2 || !cpython_is(python, object, CPYTHON_FLAG_STRING) || !cpython_string_data(python, object))
        return false;
    cpython_read_string(python, object, text, size);
    return true;
}

enum cpython_name cpython_reference_name(const struct cpython *python,
                                         const struct cpython_reference *reference, char *text, size_t size)
{
    if (!size)
        return CPYTHON_NO_NAME;
    *text = '\0';
    int64_t number = (int64_t)reference->name;
    if (reference->name_is_c_string) {
        if (reference->name < CPYTHON_OWN_NAME_COUNT)
            snprintf(text, size, "%s", cpython_own_names[reference->name]);
        else
            cpython_read_c_string(python, reference->name, text, size);
        return *text ? CPYTHON_NAME_TEXT : CPYTHON_NO_NAME;
    }
    if (reference->via == CPYTHON_VIA_INDEX || cpython_read_integer(python, reference->name, &number)) {
        snprintf(text, size, "%" PRId64, number);
        return CPYTHON_NAME_NUMBER;
    }
    return read_text(python, reference->name, text, size) ? CPYTHON_NAME_TEXT : CPYTHON_NO_NAME;
}

static uintptr_t name_of_code(const struct cpython *python, uintptr_t code)
{
    return code && cpython_is_code(python, code) ? CPYTHON_POINTER(python, code, code.name) : 0;
}

static uintptr_t name_of_scope(const struct cpython *python, uintptr_t object,
                               const struct cpython_type *type)
{
    const struct cpython_object_layout *layout = cpython_object_layout(python);
    switch (type->kind) {
    case CPYTHON_MODULE:
        return cpython_dict_lookup(python, cpython_namespace(python, object, type), "__name__");
    case CPYTHON_FUNCTION:
        return name_of_code(python, cpython_word_of(python, object, layout->function.code));
    case CPYTHON_GENERATOR:
        return cpython_word_of(python, object, layout->generator.name);
    case CPYTHON_FRAME:
        if (layout->frame_object.frame)
            object = cpython_word_of(python, object, layout->frame_object.frame);
        return object ? name_of_code(python, cpython_frame_code(python, object)) : 0;
    default:
        return 0;
    }
}

const char *cpython_scope_name(const struct cpython *python, uintptr_t object,
                               const struct cpython_type *type, char *text, size_t size)
{
    if (!size)
        return "";
    *text = '\0';
    read_text(python, name_of_scope(python, object, type), text, size);
    return text;
}
