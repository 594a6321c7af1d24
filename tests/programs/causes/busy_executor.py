"""One executor starts a thread for each task that blocks. No pool is left open.

Needs: python
Cause: none
"""

import concurrent.futures
import hashlib
import threading

done = threading.Event()
with concurrent.futures.ThreadPoolExecutor(200) as pool:
    for _ in range(150):
        pool.submit(done.wait)
        hashlib.pbkdf2_hmac("sha256", b"task", b"salt", 10000)
    done.set()
