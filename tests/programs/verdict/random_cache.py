"""No leak. A cache with random keys fills quickly at first, and then ever more slowly.

Needs: python
Expect: clean
"""

import hashlib
import random

rng = random.Random(0)
cache = {}
for _ in range(3000):
    digest = hashlib.pbkdf2_hmac("sha256", b"step", b"salt", 500)
    cache.setdefault(rng.randrange(400), digest * 5000)
