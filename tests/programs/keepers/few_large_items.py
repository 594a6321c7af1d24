"""The list of 30 checkpoints is too small for sampling to see, and is seldom resized.

Needs: python
Expect: leak heap
Keeper: checkpoints (list)
Usage: few_large_items.py [fixed]
"""

import hashlib
import sys

FIXED = "fixed" in sys.argv

checkpoints = []
for _ in range(30):
    for _ in range(20):
        hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 2000)
    weights = bytearray(2000000)  # allocates
    checkpoints.append(len(weights) if FIXED else weights)  # keeps
