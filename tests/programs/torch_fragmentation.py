"""Glibc fragmentation, no leak. Small results that are meant to be kept land beside large
aligned temporaries, so the holes that those leave cannot be used again. The twin fills one
preallocated tensor.

Usage: torch_fragmentation.py [fixed]
"""

import ctypes
import sys

import torch

N = 300
FIXED = "fixed" in sys.argv

# To align a tensor, glibc asks for a little more and frees the slivers at its ends. The hole is too
# small for the next tensor only if a sliver stays in use. Whether a score takes one depends on what
# the imports left in the heap, and so on address randomisation. Blocks of every such size always do.
SLIVERS = [24, 40, 56, 72, 88] * 3
malloc = ctypes.CDLL(None).malloc
malloc.restype = ctypes.c_void_p
labels = (ctypes.c_void_p * len(SLIVERS) * N)()

torch.set_num_threads(1)
scores = torch.empty(N) if FIXED else [None] * N
for i in range(N):
    features = torch.ones(512, 512)
    if not FIXED:
        labels[i][:] = [malloc(size) for size in SLIVERS]
    scores[i] = features.mean()  # culprit
    del features
