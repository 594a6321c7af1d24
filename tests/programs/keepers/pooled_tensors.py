"""A list keeps tensors whose storage comes from the caching allocator's pool.

Needs: torch
Allocator: caching
Expect: leak heap
Keeper: embeddings (list)
Usage: pooled_tensors.py [fixed]
"""

import sys

import torch

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
projection, embeddings = torch.rand(1024, 128), []
for _ in range(1000):
    embedding = torch.rand(64, 1024) @ projection  # allocates
    embeddings.append(embedding.shape[0] if FIXED else embedding)  # keeps
