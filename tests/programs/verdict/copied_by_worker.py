"""A forked worker reads its parent's objects, which writes to their pages.

Needs: python
Expect: copy_on_write
Usage: copied_by_worker.py [fixed]
"""

import hashlib
import os
import sys

FIXED = "fixed" in sys.argv

names = bytes(range(200)) * 400000 if FIXED else [b"%0200d" % i for i in range(400000)]
if os.fork() == 0:
    for step in range(400):
        for i in range(step * 1000, (step + 1) * 1000):
            name = names[i]
        hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)
    os._exit(0)
os.wait()
for _ in range(1000):
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)
