import concurrent.futures
import os
import resource

import mleak.allocator
import numpy as np

older, older_resized = np.arange(100_000), np.arange(1000)
mleak.allocator.use_for_numpy()
mleak.allocator.use_for_numpy(limit="5G")


def live():
    return mleak.allocator.stats()["live"]


base = live()
with concurrent.futures.ThreadPoolExecutor() as threads:
    made = threads.submit(np.ones, 1 << 20).result()
assert live() - base == made.nbytes and made.ctypes.data % 64 == 0

older_resized.resize(50_000, refcheck=False)
assert older_resized.sum() == 499_500 and older[-1] == 99_999
del older, older_resized
made.resize(2 << 20, refcheck=False)
assert made.sum() == 1 << 20 and live() - base == made.nbytes
assert np.fromiter(range(100_000), int).sum() == 4_999_950_000
assert np.empty((0, 5)).size == 0

for size in (1, 1001, 5 << 20, (40 << 20) + 77):
    before = np.full(3000, 7, np.uint8), np.full((1 << 20) + 100, 7, np.uint8)
    np.full(size, 9, np.uint8)
    assert not np.zeros(size, np.uint8).any() and all(array.min() == 7 for array in before)
sparse = np.zeros(2 << 30, np.uint8)
assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss < 1 << 20
del sparse

try:
    np.empty(6 << 30, np.uint8)
except MemoryError:
    print("refused")
if (child := os.fork()) == 0:
    made += np.ones(2 << 20)
    os._exit(int(made.sum() != 3 << 20))
assert os.waitpid(child, 0)[1] == 0 and made.sum() == 1 << 20
mleak.allocator.use_for_numpy(poison=True)
assert np.isnan(np.empty(10)).all() and not np.zeros(10).any()
