"""Two lines take turns to enlarge one buffer.

Needs: python
Expect: leak heap
Usage: two_lines_one_buffer.py [fixed]
"""

import hashlib
import sys

log = bytearray()
for step in range(1000):
    digest = hashlib.pbkdf2_hmac("sha256", b"%d" % step, b"salt", 1000)
    log += digest * 300  # culprit
    log += digest * 200  # culprit
    if "fixed" in sys.argv:
        log.clear()
