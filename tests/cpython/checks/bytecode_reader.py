"""cpython/bytecode.h and counters.h as Python functions. These checks also run on Python 3.6."""

import ctypes
import os
import sys
from ctypes import byref, c_bool, c_char, c_int16, c_int32, c_int64, c_long, c_size_t, c_void_p

# Enough for every version to specialise the code.
HOT = 70

library = ctypes.PyDLL(os.environ["INSPECTOR"])
library.inspect.restype = library.frame_of.restype = ctypes.pythonapi.PyThreadState_Get.restype = c_void_p
library.offset_of.restype = c_long
library.read_counter.restype = library.cpython_drops_at.restype = c_bool
version = sys.version_info[0] * 100 + sys.version_info[1]
runtime = ctypes.addressof(c_char.in_dll(ctypes.pythonapi, "_PyRuntime")) if version >= 313 else 0
code_type = type(compile("", "", "exec"))
python = c_void_p(library.inspect(version, c_void_p(runtime), c_void_p(id(code_type))))
read_count = c_size_t.in_dll(library, "read_count")
first_failing_read = c_size_t.in_dll(library, "first_failing_read")


class Loop(ctypes.Structure):
    _fields_ = (("start", c_int32), ("iterator", c_int16), ("variable", c_int16), ("slot", c_int16))


class Count(ctypes.Structure):
    _fields_ = (("iterator", c_size_t), ("position", c_int64))


def loops_at(code, offset, capacity=20):
    loops = (Loop * capacity)()
    return loops[
        : library.cpython_loops_at(python, c_void_p(id(code)), c_long(offset), loops, c_size_t(capacity))
    ]


def drops_at(code, offset):
    return library.cpython_drops_at(python, c_void_p(id(code)), c_long(offset))


def line_of(code, offset):
    return library.line_of(c_void_p(id(code)), c_long(offset))


def running(code):
    """The innermost frame that runs the code, and its offset."""
    frame = c_void_p(library.frame_of(c_void_p(ctypes.pythonapi.PyThreadState_Get()), c_void_p(id(code))))
    return frame, library.offset_of(frame)


def read_counter(frame, loop):
    count = Count()
    return count if library.read_counter(frame, byref(loop), byref(count)) else None


def finish(coroutine):
    for _ in coroutine.__await__():
        pass


def check(function):
    """Runs a check until it is hot, and prints its name if it passes."""
    for _ in range(HOT):
        result = function()
        if result is not None:
            finish(result)
    print(function.__name__)
