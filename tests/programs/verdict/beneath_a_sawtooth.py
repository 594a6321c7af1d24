"""One line fills a buffer that is emptied every epoch, and a tenth of its blocks are also kept.

Needs: python
Expect: leak heap
Usage: beneath_a_sawtooth.py [fixed]
"""

import hashlib
import sys

kept = []
for _ in range(8):
    predictions = []
    for step in range(200):
        predictions.append(hashlib.pbkdf2_hmac("sha256", b"%d" % step, b"salt", 1000) * 1500)  # culprit
    if "fixed" not in sys.argv:
        kept += predictions[::10]
