"""Each epoch has a pool, with its threads and pipes.

Needs: python
Cause: unclosed_pools
Cure: `with`
Snapshots: 0
Usage: process_pools.py [fixed]
"""

import hashlib
import multiprocessing
import sys

FIXED = "fixed" in sys.argv


def epoch(pool):
    pool.map(abs, range(4))
    hashlib.pbkdf2_hmac("sha256", b"epoch", b"salt", 20000)


if __name__ == "__main__":
    pools = []
    for _ in range(50):
        if FIXED:
            with multiprocessing.Pool(1) as pool:
                epoch(pool)
        else:
            pools.append(multiprocessing.Pool(1))
            epoch(pools[-1])
