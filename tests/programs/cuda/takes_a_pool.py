"""Takes most of the GPU at once, as JAX does. The tests install it as a package."""

import ctypes


def start():
    driver = ctypes.CDLL("libcuda.so.1")
    made = ctypes.c_void_p()
    assert not driver.cuInit(0) and not driver.cuCtxCreate_v2(ctypes.byref(made), 0, 0)
    assert not driver.cuMemAlloc_v2(ctypes.byref(made), ctypes.c_size_t(60 << 30))
