"""pandas summarises a stream of chunks in one plain loop, and keeps only running totals.
Mechanism: with `leak`, the outliers of every chunk are set aside and never written out.
Needs: jobs
Expect: leak heap
Step: turn
Usage: pandas_stream.py [LENGTH [leak]]
"""

import sys

import numpy as np
import pandas as pd

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv


def main():
    rng = np.random.default_rng(0)
    totals, rejected = pd.Series(0.0, range(50)), []
    for _ in range(500 * LENGTH):
        chunk = pd.DataFrame({"shop": rng.integers(50, size=20000), "price": rng.exponential(size=20000)})
        totals += chunk.groupby("shop").price.sum()
        outliers = chunk[chunk.price > 3]  # allocates
        if LEAK:
            rejected.append(outliers)  # culprit
    print(totals.max())


main()
