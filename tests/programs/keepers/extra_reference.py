"""Native code takes a reference to each buffer, and never gives it back.

Needs: python
Expect: leak heap
No keeper: refcount
Usage: extra_reference.py [fixed]
"""

import ctypes
import hashlib
import sys

FIXED = "fixed" in sys.argv

for _ in range(600):
    buffer = bytearray(30000)  # allocates
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(buffer))
    hashlib.pbkdf2_hmac("sha256", buffer, b"salt", 2000)
    if FIXED:
        ctypes.pythonapi.Py_DecRef(ctypes.py_object(buffer))
