"""A dictionary keeps one row of each array, and each row keeps its whole array.

Needs: torch
Expect: leak heap
Keeper: first_rows (dict)
Usage: array_views.py [fixed]
"""

import sys

import numpy as np

FIXED = "fixed" in sys.argv

random, first_rows = np.random.default_rng(0), {}
for step in range(600):
    np.sort(random.random(60000))
    scores = random.random((1000, 8))  # allocates
    first_rows[step] = scores[0].copy() if FIXED else scores[0]  # keeps
