"""Glibc fragmentation, no leak. Small results that are meant to be kept land inside the
holes left by large aligned temporaries, so the holes cannot be used again. The twin fills
one preallocated tensor.

Usage: torch_fragmentation.py [fixed]
"""

import sys

import torch

N = 300
FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
scores = torch.empty(N) if FIXED else [None] * N
for i in range(N):
    features = torch.ones(512, 512)
    scores[i] = features.mean()  # culprit
    del features
