"""A quick burst of native blocks whose pointers are dropped, then a long quiet phase.
The curve looks like a loaded data set, but nothing refers to the blocks.

Needs: python
Expect: leak heap
Usage: lost_then_idle.py [fixed]
"""

import ctypes
import hashlib
import sys

FIXED = "fixed" in sys.argv

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
libc.free.argtypes = [ctypes.c_void_p]
for _ in range(300):
    block = libc.malloc(65536)  # culprit
    if FIXED:
        libc.free(block)
for _ in range(2000):
    hashlib.pbkdf2_hmac("sha256", bytes(4096), b"salt", 1000)
