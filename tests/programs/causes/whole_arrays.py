"""Whole arrays are kept. Each is a view, but of all of its base.

Needs: notebook
Cause: none
"""

import numpy as np

random, batches = np.random.default_rng(0), []
for _ in range(600):
    batches.append(np.sort(random.random(16000)).reshape(1000, 16))
