"""Mechanism: one plain loop keeps 100 MiB, and another as long follows. It may be a load, or a leak.
Needs: python
Expect: accumulation
Reason: stopped
"""

import hashlib


def fetch():
    return hashlib.pbkdf2_hmac("sha256", b"", b"", 3000) * 6554  # allocates


pages = []
for _ in range(500):
    pages.append(fetch())  # keeps
for _ in range(500):
    fetch()
