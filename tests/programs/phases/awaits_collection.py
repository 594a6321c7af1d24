"""Mechanism: each frame is in a cycle, and there are too few objects for the collector to run.
Needs: python
Expect: named
"""

import gc
import hashlib


class Frame:
    def __init__(self):
        self.pixels = bytearray(b"x") * 250000  # allocates
        self.on_close = self.close

    def close(self):
        self.pixels = None


gc.set_threshold(50000)
for _ in range(400):
    hashlib.pbkdf2_hmac("sha256", Frame().pixels, b"", 6000)
