"""CuPy on the test driver. Its runtime is linked statically and cannot start there, so the two questions that
the allocator asks of it are answered here."""

import ctypes
import types

import cupy
import mleak.allocator

MIB = 1 << 20
driver, context, handle = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p(), ctypes.c_void_p()
driver.cuInit(0)
driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 1)
driver.cuCtxSetCurrent(context)
driver.cuStreamCreate(ctypes.byref(handle), 1)
stream = types.SimpleNamespace(ptr=0)
cupy.cuda.runtime.getDevice = lambda: 1
cupy.cuda.get_current_stream = lambda device=-1: stream

mleak.allocator.use_for_cupy(limit=64 * MIB)
array = cupy.empty(MIB, cupy.float32)
view, address = array[5:], array.data.ptr
del array
assert mleak.allocator.stats()["live"] == 4 * MIB and view.device.id == 1
del view
assert cupy.empty(MIB, cupy.float32).data.ptr == address

cycle = [cupy.empty(40 * MIB, cupy.uint8)]
cycle.append(cycle)
del cycle
kept = cupy.empty(40 * MIB, cupy.uint8)
try:
    cupy.empty(40 * MIB, cupy.uint8)
except cupy.cuda.memory.OutOfMemoryError as error:
    print(error)

stream.ptr = handle.value
driver.cuStreamBeginCapture_v2(handle, 0)
captured = cupy.empty(MIB, cupy.float32).data.ptr
driver.cuStreamEndCapture(handle, ctypes.byref(ctypes.c_void_p()))
mleak.allocator.trim()
assert mleak.allocator.stats(kept.device)["cached"] == 4 * MIB
assert cupy.empty(MIB, cupy.float32).data.ptr != captured
