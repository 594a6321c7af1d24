"""One line leaks a little through each of many stacks.

Needs: python
Expect: leak heap
Usage: many_stacks.py [fixed]
"""

import hashlib
import sys

kept = []


def remember():
    kept.append(bytes(3000))  # culprit


def descend(depth):
    return descend(depth - 1) if depth else remember()


for step in range(1500):
    descend(step % 150)
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 500)
    if "fixed" in sys.argv:
        kept.clear()
