"""No leak. A data set is loaded piece by piece for half the run, then used.

Needs: python
Expect: clean
"""

import hashlib


def work(data):
    return hashlib.pbkdf2_hmac("sha256", data, b"salt", 1000)


dataset = [work(b"%d" % i) * 1000 for i in range(2000)]
for sample in dataset:
    work(sample)
