/* Compiled against the headers of one Python from 3.9 on: checks the layout of its objects against them. */
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <structmember.h>
#if PY_MINOR_VERSION >= 11
#include <internal/pycore_dict.h>
#include <internal/pycore_frame.h>
#else
#include <longintrepr.h>
#endif
#if PY_MINOR_VERSION >= 14
#include <internal/pycore_interpframe.h>
#endif

#include "cpython/dicts.h"
#include "cpython/integers.h"
#include "cpython/known_types.h"
#include "cpython/members.h"
#include "support.h"

#include <stddef.h>

enum { VERSION = 300 + PY_MINOR_VERSION, LONGER_HEAD = sizeof(PyObject) - CPYTHON_HEAD_SIZE };

#define AT(offset, type, member) CHECK((offset) == offsetof(type, member))
#define IN_OBJECT(offset, type, member) AT((offset) + LONGER_HEAD, type, member)
#define SAME(ours, field, type, member) AT(offsetof(struct ours, field), type, member)
#define IN_ROW(name, index, type, member) \
    IN_OBJECT(cpython_find_known_type(VERSION, name, 0)->fields[index].offset, type, member)

static const struct cpython_object_layout *layout;

static void check_types(void)
{
    IN_OBJECT(CPYTHON_TYPE_NAME, PyTypeObject, tp_name);
    IN_OBJECT(CPYTHON_TYPE_BASIC_SIZE, PyTypeObject, tp_basicsize);
    IN_OBJECT(CPYTHON_TYPE_ITEM_SIZE, PyTypeObject, tp_itemsize);
    IN_OBJECT(CPYTHON_TYPE_FLAGS, PyTypeObject, tp_flags);
    IN_OBJECT(CPYTHON_TYPE_WEAK_LIST_OFFSET, PyTypeObject, tp_weaklistoffset);
    IN_OBJECT(CPYTHON_TYPE_MEMBERS, PyTypeObject, tp_members);
    IN_OBJECT(CPYTHON_TYPE_BASE, PyTypeObject, tp_base);
    IN_OBJECT(CPYTHON_TYPE_DICT, PyTypeObject, tp_dict);
    IN_OBJECT(CPYTHON_TYPE_DICT_OFFSET, PyTypeObject, tp_dictoffset);
    IN_OBJECT(CPYTHON_TYPE_BASES, PyTypeObject, tp_bases);
    IN_OBJECT(CPYTHON_TYPE_MRO, PyTypeObject, tp_mro);
    IN_OBJECT(layout->heap_type.qualified_name, PyHeapTypeObject, ht_qualname);
    IN_OBJECT(layout->heap_type.shared_keys, PyHeapTypeObject, ht_cached_keys);
    SAME(cpython_member, type, PyMemberDef, type);
    SAME(cpython_member, offset, PyMemberDef, offset);
    CHECK(sizeof(struct cpython_member) == sizeof(PyMemberDef));
    CHECK(CPYTHON_MEMBER_OBJECT == T_OBJECT);
    CHECK(CPYTHON_MEMBER_OBJECT_EX == T_OBJECT_EX);
}

static void check_flags(void)
{
    const uint64_t pairs[][2] = {
        {CPYTHON_FLAG_HEAP_TYPE, Py_TPFLAGS_HEAPTYPE},
        {CPYTHON_FLAG_READY, Py_TPFLAGS_READY},
        {CPYTHON_FLAG_COLLECTED, Py_TPFLAGS_HAVE_GC},
        {CPYTHON_FLAG_INT, Py_TPFLAGS_LONG_SUBCLASS},
        {CPYTHON_FLAG_TUPLE, Py_TPFLAGS_TUPLE_SUBCLASS},
        {CPYTHON_FLAG_STRING, Py_TPFLAGS_UNICODE_SUBCLASS},
        {CPYTHON_FLAG_DICT, Py_TPFLAGS_DICT_SUBCLASS},
        {CPYTHON_FLAG_TYPE, Py_TPFLAGS_TYPE_SUBCLASS},
#if PY_MINOR_VERSION >= 11
        {CPYTHON_FLAG_MANAGED_DICT, Py_TPFLAGS_MANAGED_DICT},
#endif
#if PY_MINOR_VERSION >= 12
        {CPYTHON_FLAG_MANAGED_WEAKREF, Py_TPFLAGS_MANAGED_WEAKREF},
#endif
#if PY_MINOR_VERSION >= 13
        {CPYTHON_FLAG_INLINE_VALUES, Py_TPFLAGS_INLINE_VALUES},
#endif
    };
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        CHECK(pairs[i][0] == pairs[i][1]);
}

static void check_containers(void)
{
    IN_OBJECT(CPYTHON_LIST_ITEMS, PyListObject, ob_item);
    IN_OBJECT(CPYTHON_LIST_CAPACITY, PyListObject, allocated);
    IN_OBJECT(layout->tuple_items, PyTupleObject, ob_item);
    IN_OBJECT(CPYTHON_DICT_USED, PyDictObject, ma_used);
    IN_OBJECT(CPYTHON_DICT_KEYS, PyDictObject, ma_keys);
    IN_OBJECT(CPYTHON_DICT_VALUES, PyDictObject, ma_values);
    IN_OBJECT(CPYTHON_SET_USED, PySetObject, used);
    IN_OBJECT(CPYTHON_SET_MASK, PySetObject, mask);
    IN_OBJECT(CPYTHON_SET_TABLE, PySetObject, table);
    IN_OBJECT(CPYTHON_SET_SMALL_TABLE, PySetObject, smalltable);
    IN_ROW("bytearray", 0, PyByteArrayObject, ob_bytes);
#if PY_MINOR_VERSION >= 11
    SAME(cpython_keys, log2_table_bytes, PyDictKeysObject, dk_log2_index_bytes);
    SAME(cpython_keys, kind, PyDictKeysObject, dk_kind);
    SAME(cpython_keys, entry_count, PyDictKeysObject, dk_nentries);
    AT(sizeof(struct cpython_keys), PyDictKeysObject, dk_indices);
    CHECK((int)DICT_KEYS_GENERAL == CPYTHON_KEYS_OF_ANY_TYPE);
#endif
#if PY_MINOR_VERSION >= 13
    SAME(cpython_values, capacity, PyDictValues, capacity);
    SAME(cpython_values, is_embedded, PyDictValues, embedded);
    SAME(cpython_values, is_valid, PyDictValues, valid);
    AT(sizeof(struct cpython_values), PyDictValues, values);
#endif
}

static void check_functions(void)
{
    IN_OBJECT(layout->function.code, PyFunctionObject, func_code);
    IN_OBJECT(layout->function.globals, PyFunctionObject, func_globals);
    IN_OBJECT(layout->function.defaults, PyFunctionObject, func_defaults);
    IN_OBJECT(layout->function.keyword_defaults, PyFunctionObject, func_kwdefaults);
    IN_OBJECT(layout->function.closure, PyFunctionObject, func_closure);
    IN_ROW("function", 0, PyFunctionObject, func_code);
    IN_ROW("function", 1, PyFunctionObject, func_doc);
    IN_ROW("function", 2, PyFunctionObject, func_name);
    IN_ROW("function", 3, PyFunctionObject, func_qualname);
    IN_ROW("function", 4, PyFunctionObject, func_annotations);
    IN_OBJECT(layout->code.argument_count, PyCodeObject, co_argcount);
    IN_OBJECT(layout->code.stack_size, PyCodeObject, co_stacksize);
    IN_OBJECT(layout->generator.name, PyGenObject, gi_name);
    IN_ROW("generator", 0, PyGenObject, gi_name);
    IN_ROW("coroutine", 1, PyCoroObject, cr_qualname);
    IN_ROW("async_generator", 2, PyAsyncGenObject, ag_exc_state.exc_value);
    IN_ROW("frame", 0, PyFrameObject, f_back);
    IN_ROW("frame", 1, PyFrameObject, f_trace);
}

#if PY_MINOR_VERSION >= 11
static void check_frames(void)
{
    IN_OBJECT(layout->code.names[0], PyCodeObject, co_localsplusnames);
    AT(layout->frame.globals, _PyInterpreterFrame, f_globals);
    AT(layout->frame.locals, _PyInterpreterFrame, f_locals);
    AT(layout->frame.slots, _PyInterpreterFrame, localsplus);
    AT(layout->frame.object, _PyInterpreterFrame, frame_obj);
    IN_OBJECT(layout->frame_object.frame, PyFrameObject, f_frame);
    IN_OBJECT(layout->generator.frame, PyGenObject, gi_iframe);
    IN_OBJECT(layout->generator.state, PyGenObject, gi_frame_state);
    CHECK(layout->generator.executing == FRAME_EXECUTING);
    CHECK((int)FRAME_OWNED_BY_FRAME_OBJECT == CPYTHON_OWNED_BY_FRAME_OBJECT);
#if PY_MINOR_VERSION == 11
    AT(layout->frame.function, _PyInterpreterFrame, f_func);
#else
    AT(layout->frame.function, _PyInterpreterFrame, f_funcobj);
#endif
#if PY_MINOR_VERSION >= 13
    IN_ROW("frame", 2, PyFrameObject, f_extra_locals);
    IN_ROW("frame", 3, PyFrameObject, f_locals_cache);
#endif
#if PY_MINOR_VERSION >= 14
    IN_ROW("frame", 4, PyFrameObject, f_overwritten_fast_locals);
    AT(layout->frame.top, _PyInterpreterFrame, stackpointer);
#else
    AT(layout->frame.top, _PyInterpreterFrame, stacktop);
#endif
}
#else
static void check_frames(void)
{
    AT(layout->code.names[0], PyCodeObject, co_varnames);
    AT(layout->code.names[1], PyCodeObject, co_cellvars);
    AT(layout->code.names[2], PyCodeObject, co_freevars);
    AT(layout->frame.globals, PyFrameObject, f_globals);
    AT(layout->frame.locals, PyFrameObject, f_locals);
    AT(layout->frame.slots, PyFrameObject, f_localsplus);
    AT(layout->frame.generator, PyFrameObject, f_gen);
    AT(layout->generator.frame, PyGenObject, gi_frame);
    IN_ROW("generator", 3, PyGenObject, gi_exc_state.exc_traceback);
#if PY_MINOR_VERSION == 9
    AT(layout->frame.top, PyFrameObject, f_stacktop);
    AT(layout->frame.is_executing, PyFrameObject, f_executing);
#else
    AT(layout->frame.top, PyFrameObject, f_stackdepth);
#endif
}
#endif

static void check_the_rest(void)
{
    AT(CPYTHON_THREAD_NEXT, PyThreadState, next);
    AT(layout->thread_dict, PyThreadState, dict);
    AT(CPYTHON_THREAD_INTERPRETER, PyThreadState, interp);
    AT(layout->thread_dict + CPYTHON_THREAD_DICT_TO_IDENT, PyThreadState, thread_id);
    IN_ROW("cell", 0, PyCellObject, ob_ref);
    IN_ROW("traceback", 0, PyTracebackObject, tb_next);
    IN_ROW("builtin_function_or_method", 0, PyCFunctionObject, m_self);
    IN_ROW("weakref.ReferenceType", 0, PyWeakReference, wr_callback);
    CHECK(CPYTHON_DIGIT_BITS == PyLong_SHIFT);
#if PY_MINOR_VERSION >= 12
    IN_OBJECT(CPYTHON_INT_DIGITS, PyLongObject, long_value.ob_digit);
    CHECK(CPYTHON_INT_TAG_BITS == _PyLong_NON_SIZE_BITS);
#else
    IN_OBJECT(CPYTHON_INT_DIGITS, PyLongObject, ob_digit);
#endif
#ifdef Py_GIL_DISABLED
    AT(CPYTHON_LOCAL_COUNT, PyObject, ob_ref_local);
    AT(CPYTHON_SHARED_COUNT, PyObject, ob_ref_shared);
#endif
}

int main(void)
{
    const struct cpython_build build = {.layout.version = VERSION};
    layout = cpython_object_layout(&(struct cpython){.build = &build});
    check_types();
    check_flags();
    check_containers();
    check_functions();
    check_frames();
    check_the_rest();
    say_ok();
}
