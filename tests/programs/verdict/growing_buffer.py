"""One block that realloc keeps enlarging. The number of live blocks never changes.

Needs: python
Expect: leak heap
Usage: growing_buffer.py [fixed]
"""

import hashlib
import sys

FIXED = "fixed" in sys.argv

log = bytearray()
for step in range(2000):
    log += hashlib.pbkdf2_hmac("sha256", b"%d" % step, b"salt", 1000) * 500  # culprit
    if FIXED:
        log.clear()
