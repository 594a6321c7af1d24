"""The job ends by SIGKILL, so only an answer that was saved while it ran can name the keeper.

Needs: python
Expect: leak heap
Keeper: responses (dict)
Status: -9
Usage: killed.py [fixed]
"""

import hashlib
import os
import signal
import sys

FIXED = "fixed" in sys.argv

responses = {}
for request in range(1000):
    hashlib.pbkdf2_hmac("sha256", b"request", b"salt", 2000)
    body = bytes(30000)  # allocates
    responses[request % 8 if FIXED else request] = body  # keeps
os.kill(os.getpid(), signal.SIGKILL)
