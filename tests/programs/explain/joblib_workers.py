"""The function travels by cloudpickle, and each task leaves an array in its worker."""

import ctypes
import sys

import numpy as np
from joblib import Parallel, delayed


def featurize(key):
    cache = vars(sys).setdefault("features", {})
    cache[key] = np.sort(np.random.default_rng(key).normal(size=30_000))  # culprit
    ctypes.PyDLL(None).mleak_mark_step()


Parallel(n_jobs=2)(delayed(featurize)(key) for key in range(600))
