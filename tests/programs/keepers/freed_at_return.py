"""The keeper is a local of an outer frame, and nothing is left of it at exit.

Needs: python
Expect: leak heap
Keeper: predictions (list)
Usage: freed_at_return.py [fixed]
"""

import hashlib
import sys

FIXED = "fixed" in sys.argv


def predict():
    hashlib.pbkdf2_hmac("sha256", b"batch", b"salt", 2000)
    return [float(score) for score in range(500)]  # allocates


def evaluate():
    predictions = []
    for _ in range(600):
        scores = predict()
        predictions.append(max(scores) if FIXED else scores)  # keeps


evaluate()
