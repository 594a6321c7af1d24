"""A method's cache has self in its keys, and so keeps every recording.

Needs: python
Cause: cached_function
Cure: cached_property
Usage: cached_method.py [fixed]
"""

import functools
import hashlib
import sys

FIXED = "fixed" in sys.argv


class Recording:
    def __init__(self):
        self.samples = bytearray(100000)

    @(functools.cached_property if FIXED else functools.cache)
    def checksum(self):
        return hashlib.pbkdf2_hmac("sha256", self.samples, b"salt", 1000)


for _ in range(500):
    recording = Recording()
    checksum = recording.checksum if FIXED else recording.checksum()
