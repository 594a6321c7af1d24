"""Reachable growth in a job that ends by SIGKILL, as under the OOM killer.

Needs: python
Expect: leak heap
Status: -9
Usage: killed_midway.py [fixed]
"""

import hashlib
import os
import signal
import sys

FIXED = "fixed" in sys.argv

cache = {}
for step in range(1500):
    cache[step % 10 if FIXED else step] = bytes(50000)  # culprit
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)
os.kill(os.getpid(), signal.SIGKILL)
