"""No leak. One line's blocks are replaced by another's, one for one, until the end.

Needs: python
Expect: clean
"""

import hashlib

dataset = [bytes(20000) for _ in range(1500)]
for i, sample in enumerate(dataset):
    hashlib.pbkdf2_hmac("sha256", sample, b"salt", 1000)
    dataset[i] = bytearray(sample)
