"""Each of two forked workers fills its own copy of a cache, which stays empty in the parent.

Needs: python
Expect: leak heap
Keeper: reader.decoded (dict)
Usage: forked_workers.py [fixed]
"""

import hashlib
import os
import sys

FIXED = "fixed" in sys.argv


class Reader:
    def __init__(self):
        self.decoded = {}


def work():
    for index in range(600):
        hashlib.pbkdf2_hmac("sha256", b"image", b"salt", 2000)
        image = bytes(30000)  # allocates
        reader.decoded[0 if FIXED else index] = image  # keeps


reader = Reader()
for _ in range(2):
    if os.fork() == 0:
        work()
        os._exit(0)
assert [os.wait()[1] for _ in range(2)] == [0, 0]
