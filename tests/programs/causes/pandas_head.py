"""The first rows of each table are kept, and keep the table.

Needs: notebook
Cause: view_of_base
Cure: .copy()
Usage: pandas_head.py [fixed]
"""

import sys

import numpy as np
import pandas as pd

FIXED = "fixed" in sys.argv

random, previews = np.random.default_rng(0), []
for _ in range(150):
    table = pd.DataFrame(np.sort(random.random((8000, 8)), axis=0))
    previews.append(table.iloc[:5].copy() if FIXED else table.iloc[:5])
