"""No leak. At exit, only a daemon thread's frame points to a large block.

Needs: python
Expect: clean
"""

import hashlib
import threading

ready = threading.Event()


def prefetch():
    batch = bytes(range(256)) * 40000
    ready.set()
    threading.Event().wait()


threading.Thread(target=prefetch, daemon=True).start()
ready.wait()
for _ in range(300):
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 1000)
