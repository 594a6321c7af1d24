"""The collector is off, and each request refers to itself through a bound method.

Needs: python
Expect: leak heap
No keeper: gc_cycle
Usage: uncollected_cycles.py [fixed]
"""

import gc
import hashlib
import sys

FIXED = "fixed" in sys.argv


class Request:
    def __init__(self):
        self.body = bytes(30000)  # allocates
        self.on_done = None if FIXED else self.finish

    def finish(self):
        hashlib.pbkdf2_hmac("sha256", self.body, b"salt", 2000)


gc.disable()
for _ in range(600):
    Request().finish()
