"""An executor's idle thread lives for as long as the executor is kept.

Needs: python
Expect: leak thread
Keeper: pools (list)
Usage: executors.py [fixed]
"""

import concurrent.futures
import hashlib
import sys

FIXED = "fixed" in sys.argv

pools = []
for _ in range(120):
    pool = concurrent.futures.ThreadPoolExecutor(1)
    pool.submit(int).result()  # allocates
    hashlib.pbkdf2_hmac("sha256", b"trial", b"salt", 10000)
    pools.append(pool)  # keeps
    if FIXED:
        pool.shutdown()
