"""Tells a job whether the shim has taken its wrappers off Python's allocator."""

import ctypes

allocator, module = (ctypes.c_void_p * 5)(), (ctypes.c_char_p * 4)()
libc = ctypes.CDLL(None)
libc.dladdr.argtypes = [ctypes.c_void_p, ctypes.c_void_p]


def shim_rests():
    ctypes.pythonapi.PyMem_GetAllocator(2, allocator)
    libc.dladdr(allocator[1], module)
    return b"libmleak" not in module[0]
