"""Usage: torch_cache.py LIBRARY leak|fixed|full. Prints PyTorch's own figures."""

import ctypes
import sys
import time

cache = ctypes.CDLL(sys.argv[1])
cache.cache_allocate.restype = ctypes.c_void_p
cache.cache_allocate.argtypes = [ctypes.c_size_t]
cache.cache_free.argtypes = [ctypes.c_void_p]
cache.cache_start()

weights = cache.cache_allocate(40 << 20)
for _ in range(200):
    activations = cache.cache_allocate(3 << 20)
    loss = cache.cache_allocate(256 << 10)  # culprit
    cache.cache_free(activations)
    if sys.argv[2] == "fixed":
        cache.cache_free(loss)
    time.sleep(0.002)
if sys.argv[2] == "full":
    assert not cache.cache_allocate(100 << 30)
figures = (ctypes.c_int64 * 3)()
cache.cache_statistics(figures)
print(*figures)
