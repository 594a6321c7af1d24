"""Mechanism: no leak. A window with a stated bound is still filling when the run ends.
Needs: python
Expect: accumulation
Reason: bounded
"""

import collections
import hashlib

window = collections.deque(maxlen=3000)
for _ in range(1800):
    window.append(hashlib.pbkdf2_hmac("sha256", b"", b"", 2000) * 1000)  # allocates
