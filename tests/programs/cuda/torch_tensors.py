"""Usage: torch_tensors.py [fixed]. PyTorch with its own CUDA cache. Prints PyTorch's own figures."""

import sys
import time

import torch

history = []
for _ in range(300):
    scratch = torch.empty(3 << 20, dtype=torch.uint8, device="cuda")
    result = torch.empty(256 << 10, dtype=torch.uint8, device="cuda")  # culprit
    if "fixed" not in sys.argv:
        history.append(result)
    time.sleep(0.005)
print(torch.cuda.max_memory_allocated(), torch.cuda.max_memory_reserved())
