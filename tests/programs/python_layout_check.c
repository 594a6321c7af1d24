/* Compiled against one Python's headers: checks the shim's table of layouts against them. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 13
#include <internal/pycore_runtime.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "shim/stack/python_layout.h"
#include "support.h"

#include <stddef.h>

#define AT(field, type, member) CHECK(layout.field == offsetof(type, member))

static struct python_layout layout;

#if PY_MINOR_VERSION >= 13
/* Every figure that the table leads to must be the member of _Py_DebugOffsets that it stands for. */
static void check_version(void)
{
    _Py_DebugOffsets offsets = {
        .cookie = {'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y'},
#ifdef Py_GIL_DISABLED
        .free_threaded = 1,
#endif
        .thread_state = {.current_frame = 1},
        .interpreter_frame = {.previous = 2, .executable = 3, .instr_ptr = 4, .owner = 5},
        .code_object = {.filename = 6, .name = 7, .linetable = 8, .firstlineno = 9, .co_code_adaptive = 10}};
    CHECK(python_layout_for(300 + PY_MINOR_VERSION, &offsets, &layout));
    const uint32_t found[] = {layout.thread_frame,      layout.frame_previous, layout.frame_code,
                              layout.frame_instruction, layout.frame_owner,    layout.code_file,
                              layout.code_name,         layout.code_lines,     layout.code_first_line,
                              layout.code_instructions};
    for (uint32_t i = 0; i < sizeof found / sizeof *found; i++)
        CHECK(found[i] == i + 1);
    CHECK((int)FRAME_OWNED_BY_FRAME_OBJECT + 1 == PYTHON_OWNED_BY_C);
#if PY_MINOR_VERSION >= 14
    struct python_layout threaded;
    offsets.free_threaded = 1;
    offsets.interpreter_frame.tlbc_index = 11;
    offsets.code_object.co_tlbc = 12;
    CHECK(python_layout_for(300 + PY_MINOR_VERSION, &offsets, &threaded));
    CHECK(threaded.frame_copy_number == 11 && threaded.code_copies == 12);
#ifdef Py_GIL_DISABLED
    CHECK(offsetof(_PyCodeArray, entries) == PYTHON_CODE_COPIES_FIRST);
#endif
#endif
}
#else
static void check_version(void)
{
    CHECK(python_layout_for(300 + PY_MINOR_VERSION, NULL, &layout));
    AT(code_file, PyCodeObject, co_filename);
    AT(code_name, PyCodeObject, co_name);
    AT(code_first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION >= 10
    AT(code_lines, PyCodeObject, co_linetable);
#else
    AT(code_lines, PyCodeObject, co_lnotab);
#endif
#if PY_MINOR_VERSION >= 11
    AT(thread_frame, PyThreadState, cframe);
    AT(cframe_frame, _PyCFrame, current_frame);
    AT(frame_previous, _PyInterpreterFrame, previous);
    AT(frame_code, _PyInterpreterFrame, f_code);
    AT(frame_instruction, _PyInterpreterFrame, prev_instr);
    AT(frame_owner, _PyInterpreterFrame, owner);
    AT(code_instructions, PyCodeObject, co_code_adaptive);
#else
    AT(thread_frame, PyThreadState, frame);
    AT(frame_previous, PyFrameObject, f_back);
    AT(frame_code, PyFrameObject, f_code);
    AT(frame_instruction, PyFrameObject, f_lasti);
#endif
#if PY_MINOR_VERSION == 11
    CHECK(offsetof(_PyInterpreterFrame, is_entry) == PYTHON_311_IS_ENTRY);
    CHECK(offsetof(_PyCFrame, previous) == PYTHON_311_CFRAME_PREVIOUS);
#elif PY_MINOR_VERSION == 12
    CHECK((int)FRAME_OWNED_BY_CSTACK == PYTHON_OWNED_BY_C);
#endif
}
#endif

static uint32_t state_of(PyASCIIObject string)
{
    uint32_t state;
    memcpy(&state, (char *)&string + PYTHON_STRING_STATE + layout.longer_head, sizeof state);
    return state >> layout.string_state_shift;
}

int main(void)
{
    check_version();
    uint32_t head = layout.longer_head;
    CHECK(layout.ascii_data == sizeof(PyASCIIObject) &&
          layout.compact_data == sizeof(PyCompactUnicodeObject));
    CHECK(offsetof(PyObject, ob_type) == PYTHON_OBJECT_TYPE + head &&
          offsetof(PyVarObject, ob_size) == PYTHON_OBJECT_SIZE + head);
    CHECK(offsetof(PyASCIIObject, length) == PYTHON_OBJECT_SIZE + head &&
          offsetof(PyBytesObject, ob_sval) == PYTHON_BYTES_DATA + head);
    CHECK(state_of((PyASCIIObject){.state.kind = 7}) == PYTHON_STRING_KIND_MASK);
    CHECK(state_of((PyASCIIObject){.state.compact = 1}) == PYTHON_STRING_COMPACT);
    CHECK(state_of((PyASCIIObject){.state.ascii = 1}) == PYTHON_STRING_ASCII);
    say_ok();
}
