"""An exit handler takes as long as the work did.

Needs: python
Expect: leak heap
Usage: slow_exit_handler.py [fixed]
"""

import atexit
import hashlib
import sys


def work(keep):
    for _ in range(600):
        kept.append(bytes(20000 if keep else 1))  # culprit
        hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)


kept = []
atexit.register(work, False)
work("fixed" not in sys.argv)
