/* Compiled against one Python's headers: checks the table of layouts against them. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 9
#include <internal/pycore_interp.h>
#endif
#if PY_MINOR_VERSION >= 13
#include <internal/pycore_runtime.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "cpython/layout.h"
#include "support.h"

#include <stddef.h>

#define AT(field, type, member) CHECK(layout.field == offsetof(type, member))

static const struct cpython_memory here;
static struct cpython_layout layout;

#if PY_MINOR_VERSION >= 13
/* Every figure that the table leads to must be the member of _Py_DebugOffsets that it stands for. */
static void check_version(void)
{
    _Py_DebugOffsets offsets = {
        .cookie = {'x', 'd', 'e', 'b', 'u', 'g', 'p', 'y'},
#ifdef Py_GIL_DISABLED
        .free_threaded = 1,
#endif
        .interpreter_state = {.threads_head = 21, .imports_modules = 22},
        .thread_state = {.current_frame = 1},
        .interpreter_frame = {.previous = 2, .executable = 3, .instr_ptr = 4, .owner = 5},
        .code_object = {.filename = 6, .name = 7, .linetable = 8, .firstlineno = 9, .co_code_adaptive = 10}};
    CHECK(cpython_layout_for(300 + PY_MINOR_VERSION, &here, (uintptr_t)&offsets, &layout));
    const uint32_t found[] = {layout.thread.frame,      layout.frame.previous, layout.frame.code,
                              layout.frame.instruction, layout.frame.owner,    layout.code.file,
                              layout.code.name,         layout.code.lines,     layout.code.first_line,
                              layout.code.instructions};
    for (uint32_t i = 0; i < sizeof found / sizeof *found; i++)
        CHECK(found[i] == i + 1);
    CHECK(layout.interpreter.threads == 21 && layout.interpreter.modules == 22);
    CHECK((int)FRAME_OWNED_BY_FRAME_OBJECT + 1 == CPYTHON_OWNED_BY_C);
#if PY_MINOR_VERSION >= 14
    struct cpython_layout threaded;
    offsets.free_threaded = 1;
    offsets.interpreter_frame.tlbc_index = 11;
    offsets.code_object.co_tlbc = 12;
    CHECK(cpython_layout_for(300 + PY_MINOR_VERSION, &here, (uintptr_t)&offsets, &threaded));
    CHECK(threaded.frame.copy_number == 11 && threaded.code.copies == 12);
#ifdef Py_GIL_DISABLED
    CHECK(offsetof(_PyCodeArray, entries) == CPYTHON_CODE_COPIES_FIRST);
#endif
#endif
}
#else
static void check_version(void)
{
    CHECK(cpython_layout_for(300 + PY_MINOR_VERSION, &here, 0, &layout));
    AT(code.file, PyCodeObject, co_filename);
    AT(code.name, PyCodeObject, co_name);
    AT(code.first_line, PyCodeObject, co_firstlineno);
#if PY_MINOR_VERSION >= 10
    AT(code.lines, PyCodeObject, co_linetable);
#else
    AT(code.lines, PyCodeObject, co_lnotab);
#endif
#if PY_MINOR_VERSION >= 11
    AT(thread.frame, PyThreadState, cframe);
    AT(cframe.frame, _PyCFrame, current_frame);
    AT(frame.previous, _PyInterpreterFrame, previous);
    AT(frame.code, _PyInterpreterFrame, f_code);
    AT(frame.instruction, _PyInterpreterFrame, prev_instr);
    AT(frame.owner, _PyInterpreterFrame, owner);
    AT(code.instructions, PyCodeObject, co_code_adaptive);
#else
    AT(thread.frame, PyThreadState, frame);
    AT(frame.previous, PyFrameObject, f_back);
    AT(frame.code, PyFrameObject, f_code);
    AT(frame.instruction, PyFrameObject, f_lasti);
#endif
#if PY_MINOR_VERSION == 9 || PY_MINOR_VERSION == 10
    AT(interpreter.threads, PyInterpreterState, tstate_head);
    AT(interpreter.modules, PyInterpreterState, modules);
#elif PY_MINOR_VERSION == 11
    AT(interpreter.threads, PyInterpreterState, threads.head);
    AT(interpreter.modules, PyInterpreterState, modules);
    AT(frame.is_entry, _PyInterpreterFrame, is_entry);
    AT(cframe.previous, _PyCFrame, previous);
#elif PY_MINOR_VERSION == 12
    AT(interpreter.threads, PyInterpreterState, threads.head);
    AT(interpreter.modules, PyInterpreterState, imports.modules);
    CHECK((int)FRAME_OWNED_BY_CSTACK == CPYTHON_OWNED_BY_C);
#endif
}
#endif

static uint32_t state_of(PyASCIIObject string)
{
    uint32_t state;
    memcpy(&state, (char *)&string + CPYTHON_STRING_STATE + layout.longer_head, sizeof state);
    return state >> layout.string.state_shift;
}

int main(void)
{
    check_version();
    uint32_t head = layout.longer_head;
    CHECK(layout.string.ascii_data == sizeof(PyASCIIObject) &&
          layout.string.compact_data == sizeof(PyCompactUnicodeObject));
    CHECK(offsetof(PyObject, ob_type) == CPYTHON_OBJECT_TYPE + head &&
          offsetof(PyVarObject, ob_size) == CPYTHON_OBJECT_SIZE + head);
    CHECK(offsetof(PyASCIIObject, length) == CPYTHON_OBJECT_SIZE + head &&
          offsetof(PyBytesObject, ob_sval) == CPYTHON_BYTES_DATA + head);
    CHECK(state_of((PyASCIIObject){.state.kind = 7}) == CPYTHON_STRING_KIND_MASK);
    CHECK(state_of((PyASCIIObject){.state.compact = 1}) == CPYTHON_STRING_COMPACT);
    CHECK(state_of((PyASCIIObject){.state.ascii = 1}) == CPYTHON_STRING_ASCII);
    say_ok();
}
