"""The script ends at once, and its work goes on in a thread.

Needs: python
Expect: leak heap
Usage: in_a_thread.py [fixed]
"""

import hashlib
import sys
import threading

kept = {}


def serve():
    for request in range(1000):
        kept[0 if "fixed" in sys.argv else request] = bytes(20000)  # culprit
        hashlib.pbkdf2_hmac("sha256", b"request", b"salt", 1000)


threading.Thread(target=serve).start()
