"""Each trial has an executor, whose process waits for ever.

Needs: python
Cause: unclosed_pools
Cure: reuse it
Usage: process_executors.py [fixed]
"""

import concurrent.futures
import hashlib
import sys

FIXED = "fixed" in sys.argv

if __name__ == "__main__":
    pools = []
    for _ in range(50):
        if not (FIXED and pools):
            pools.append(concurrent.futures.ProcessPoolExecutor(1))
        pools[-1].submit(int).result()
        hashlib.pbkdf2_hmac("sha256", b"trial", b"salt", 20000)
