"""A slow leak starts once a large data set has been loaded, which takes most of the run.

Needs: python
Expect: leak heap
Usage: after_long_load.py [fixed]
"""

import hashlib
import sys


def work(data):
    return hashlib.pbkdf2_hmac("sha256", data, b"salt", 1000)


dataset = [work(b"%d" % i) * 1000 for i in range(1500)]
losses = []
for sample in dataset[:900]:
    losses.append(work(sample) * (1 if "fixed" in sys.argv else 200))  # culprit
