"""A stream owns a C++ object that owns one of the stream's methods. The collector cannot see that.

Needs: python
Extension: subscription.cpp
Expect: leak heap
No keeper: native_cycle
Usage: extension_cycle.py [fixed]
"""

import ctypes
import hashlib
import os
import sys

FIXED = "fixed" in sys.argv

subscribe = ctypes.PyDLL(os.environ["EXTENSION"]).subscribe
subscribe.argtypes, subscribe.restype = [ctypes.py_object], ctypes.py_object


class Stream:
    def __init__(self):
        self.window = bytes(30000)  # allocates
        self.subscription = subscribe(print if FIXED else self.receive)

    def receive(self):
        hashlib.pbkdf2_hmac("sha256", self.window, b"salt", 2000)


for _ in range(600):
    Stream().receive()
