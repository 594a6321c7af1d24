"""No leak. What is freed stays with the allocator, but resident memory does not grow.

Needs: python
Expect: clean
"""

import hashlib

queue = [b"x" * (50000 + i) for i in range(1500)]
last = b"y" * 50000
while queue:
    hashlib.pbkdf2_hmac("sha256", queue.pop(0), b"salt", 1000)
