"""Reachable growth that is freed when main returns, after a short epilogue. Nothing is
left at exit, yet a longer run would die.

Needs: python
Expect: leak heap
Usage: freed_at_return.py [fixed]
"""

import hashlib
import sys

FIXED = "fixed" in sys.argv


def main():
    history = []
    for step in range(2000):
        batch = bytes(20000)  # culprit
        hashlib.pbkdf2_hmac("sha256", batch, b"salt", 1000)
        history.append(step if FIXED else batch)  # keeps
    hashlib.pbkdf2_hmac("sha256", b"checkpoint", b"salt", 50000)


main()
