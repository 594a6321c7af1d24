"""The function travels by cloudpickle, and each task leaves an array in its worker."""

import sys

import numpy as np
from joblib import Parallel, delayed


def featurize(key):
    cache = vars(sys).setdefault("features", {})
    cache[key] = np.sort(np.random.default_rng(key).normal(size=30_000))  # culprit


Parallel(n_jobs=2)(delayed(featurize)(key) for key in range(600))
