"""pandas reads shards, joins them, and summarises the whole.
Needs: jobs
Expect: clean
Usage: pandas_shards.py [LENGTH]
"""

import io
import sys

import numpy as np
import pandas as pd

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1

rng = np.random.default_rng(0)
columns = {
    "user": rng.integers(5000, size=5000),
    "shop": rng.integers(50, size=5000),
    "price": rng.random(5000),
}
export = pd.DataFrame(columns).to_csv(index=False)


def load():
    shards = []
    for day in range(200 * LENGTH):
        shard = pd.read_csv(io.StringIO(export))
        shards.append(shard[shard.price > 0.2].assign(day=day))
    return pd.concat(shards, ignore_index=True)


sales = load()
print(sales.groupby("shop").price.agg(["mean", "median", "std"]).describe())
print(sales.groupby(["day", "shop"]).user.nunique().max())
