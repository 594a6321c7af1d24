"""A thread is started for each trial, and waits for ever.

Needs: python
Expect: leak thread
Usage: waiting_threads.py [fixed]
"""

import hashlib
import sys
import threading

for _ in range(80):
    stop = threading.Event()
    threading.Thread(target=stop.wait, daemon=True).start()  # culprit
    hashlib.pbkdf2_hmac("sha256", b"trial", b"salt", 5000)
    if "fixed" in sys.argv:
        stop.set()
