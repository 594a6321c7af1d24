"""One row of each array is kept, and keeps the array.

Needs: notebook
Cause: view_of_base
Cure: .copy()
Usage: numpy_row.py [fixed]
"""

import sys

import numpy as np

FIXED = "fixed" in sys.argv

random, first_rows = np.random.default_rng(0), []
for _ in range(600):
    scores = np.sort(random.random((1000, 16)), axis=0)
    first_rows.append(scores[0].copy() if FIXED else scores[0])
