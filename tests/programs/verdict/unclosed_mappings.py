"""Small files are mapped and never unmapped: few bytes, but mappings run out too.

Needs: python
Expect: leak mapping
Usage: unclosed_mappings.py [fixed]
"""

import hashlib
import mmap
import sys

views = []
for _ in range(200):
    views.append(mmap.mmap(-1, 4096))  # culprit
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 2000)
    if "fixed" in sys.argv:
        views.pop().close()
