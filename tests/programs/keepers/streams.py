"""The buffer of a BytesIO is an object of its own, to which nothing else refers.

Needs: python
Expect: leak heap
Keeper: uploads (list)
Usage: streams.py [fixed]
"""

import hashlib
import io
import sys

FIXED = "fixed" in sys.argv

uploads = []
for _ in range(600):
    hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 2000)
    stream = io.BytesIO()
    stream.write(b"x" * 30000)  # allocates
    if not FIXED:
        uploads.append(stream)  # keeps
