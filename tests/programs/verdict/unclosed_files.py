"""A descriptor is opened for every shard and never closed.

Needs: python
Expect: leak fd
Usage: unclosed_files.py [fixed]
"""

import hashlib
import os
import sys

FIXED = "fixed" in sys.argv

for _ in range(300):
    shard = os.open(__file__, os.O_RDONLY)  # culprit
    hashlib.pbkdf2_hmac("sha256", os.read(shard, 100), b"salt", 3000)
    if FIXED:
        os.close(shard)
