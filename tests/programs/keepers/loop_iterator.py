"""itertools.cycle saves all that it yields. It has no name, as only the for statement holds it.

Needs: python
Expect: leak heap
Keeper: * (cycle)
Usage: loop_iterator.py [fixed]
"""

import hashlib
import itertools
import sys

FIXED = "fixed" in sys.argv


def batches():
    while True:
        yield bytes(30000)  # allocates


def train():
    repeat = iter if FIXED else itertools.cycle
    for step, batch in enumerate(repeat(batches())):  # keeps
        hashlib.pbkdf2_hmac("sha256", batch, b"salt", 2000)
        if step == 600:
            break


train()
