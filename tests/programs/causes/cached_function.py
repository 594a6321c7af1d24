"""A cache with no bound is asked for something new each time.

Needs: python
Cause: cached_function
Cure: maxsize
Usage: cached_function.py [fixed]
"""

import functools
import hashlib
import sys

FIXED = "fixed" in sys.argv


@functools.lru_cache(maxsize=4 if FIXED else None)
def features(number):
    return hashlib.shake_128(b"%d" % number).digest(100000)


for number in range(600):
    features(number)
