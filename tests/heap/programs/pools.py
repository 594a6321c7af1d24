"""Allocates from pymalloc, lists the blocks as tests/heap/child.h says, and waits."""

import ctypes
import os
import sys

allocate, release = ctypes.pythonapi.PyObject_Malloc, ctypes.pythonapi.PyObject_Free
allocate.restype, allocate.argtypes = ctypes.c_void_p, [ctypes.c_size_t]
release.restype, release.argtypes = None, [ctypes.c_void_p]

used = [(allocate(size), size) for size in range(16, 513, 16) for _ in range(400)]
# Of a size that the interpreter will not ask for again. Some pools keep half of their blocks, and some none.
large = [allocate(496) for _ in range(4000)]
freed = large[:2000:2] + large[2000:]
used += [(address, 496) for address in large[1:2000:2]]

lines = [f"used {address:x} {size:x}\n" for address, size in used]
lines += [f"freed {address:x} 1f0\n" for address in freed]
lines += [f"version {sys.version_info[0] * 100 + sys.version_info[1]:x} 0\n"]
lines += [f"libc {ctypes.cast(ctypes.CDLL('libc.so.6').malloc, ctypes.c_void_p).value:x} 0\n"]
sys.stdout.writelines(lines)
sys.stdout.flush()
for address in freed:
    release(address)
os.write(1, b"ready 0 0\n")
os.read(0, 1)
os._exit(0)
