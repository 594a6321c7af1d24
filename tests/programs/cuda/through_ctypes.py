"""Usage: through_ctypes.py leak|retry|fail"""

import ctypes
import os
import sys
import time

os.environ["CUDA_VISIBLE_DEVICES"] = "1"
driver = ctypes.CDLL("libcuda.so.1")
made = ctypes.c_void_p()


def allocate(mebibytes):
    return driver.cuMemAlloc_v2(ctypes.byref(made), ctypes.c_size_t(mebibytes << 20))


driver.cuInit(0)
driver.cuCtxCreate_v2(ctypes.byref(made), 0, 0)
if sys.argv[1] == "leak":
    for _ in range(100):
        allocate(1)  # culprit
        time.sleep(0.002)
elif sys.argv[1] == "retry":
    assert allocate(90 << 10) and not allocate(70 << 10)
else:
    sys.exit(driver.cuModuleLoadData(ctypes.byref(made), b"old code") and 1)
