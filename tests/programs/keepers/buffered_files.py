"""Open files have buffers that outweigh them. They are still one leak, of descriptors.

Needs: python
Expect: leak fd
Keeper: shards (list)
Usage: buffered_files.py [fixed]
"""

import hashlib
import os
import sys

FIXED = "fixed" in sys.argv

shards = []
for _ in range(300):
    hashlib.pbkdf2_hmac("sha256", b"shard", b"salt", 4000)
    shard = open(os.devnull, "wb", buffering=1 << 18)  # allocates
    shards.append(shard)  # keeps
    if FIXED:
        shards.pop().close()
