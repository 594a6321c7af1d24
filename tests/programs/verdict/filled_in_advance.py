"""No leak. A replay buffer is allocated whole, and its pages come into use one by one.

Needs: python
Expect: clean
"""

import ctypes
import hashlib

libc = ctypes.CDLL(None)
libc.malloc.restype = ctypes.c_void_p
buffer = ctypes.c_void_p(libc.malloc(100 << 20))
for step in range(800):
    ctypes.memset(buffer.value + (step << 17), 1, 1 << 17)
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)
