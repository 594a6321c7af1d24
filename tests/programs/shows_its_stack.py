"""Has the program that it is given read this one's frames from outside, and then lists them itself."""

import ctypes
import os
import sys
import traceback
import types

api = ctypes.pythonapi
api.PyThreadState_Get.restype = ctypes.c_size_t
version = sys.version_info[0] * 100 + sys.version_info[1]
runtime = ctypes.addressof(ctypes.c_char.in_dll(api, "_PyRuntime")) if version >= 313 else 0
# A descriptor that is handed over needs no permission to trace.
os.dup2(os.open("/proc/self/mem", os.O_RDONLY), 0)
command = f"{sys.argv[1]} {version} {runtime} {id(types.CodeType)} {api.PyThreadState_Get()}"


def größe():
    status, frames = os.system(command), traceback.extract_stack()
    print("--")
    for frame in reversed(frames):
        print(f"{frame.name} {frame.filename}:{frame.lineno}")
    return status


def 読む():
    yield from map(lambda _: größe(), [0])


sys.exit(next(読む()))
