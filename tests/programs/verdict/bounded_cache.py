"""No leak. A cache fills during the first quarter of the run and then evicts.

Needs: python
Expect: clean
"""

import functools
import hashlib


@functools.lru_cache(maxsize=800)
def decode(key):
    return hashlib.pbkdf2_hmac("sha256", b"%d" % key, b"salt", 1000) * 1000


for step in range(3200):
    decode(step)
