"""Each trial has an executor, whose thread waits for ever.

Needs: python
Cause: unclosed_pools
Cure: reuse it
Usage: thread_executors.py [fixed]
"""

import concurrent.futures
import hashlib
import sys

FIXED = "fixed" in sys.argv

trials = []
for number in range(120):
    pool = trials[0]["pool"] if FIXED and trials else concurrent.futures.ThreadPoolExecutor(1)
    pool.submit(hashlib.pbkdf2_hmac, "sha256", b"trial", b"salt", 10000).result()
    trials.append({"number": number, "pool": pool})
