"""No leak. Predictions pile up during each epoch and are dropped at the next one's start,
so the run ends on a rising edge.

Needs: python
Expect: clean
"""

import hashlib

for _ in range(6):
    predictions = []
    for step in range(500):
        predictions.append(hashlib.pbkdf2_hmac("sha256", b"%d" % step, b"salt", 1000) * 1000)
