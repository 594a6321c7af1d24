"""Each row is a view of a small part of its batch, but all the rows are kept.

Needs: notebook
Cause: none
"""

import numpy as np

random, rows = np.random.default_rng(0), []
for _ in range(600):
    rows.extend(np.sort(random.random((32, 512))))
