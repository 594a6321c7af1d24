"""Usage: hardware.py torch|cupy [fixed]. For a real GPU."""

import sys
import time

if sys.argv[1] == "torch":
    import torch

    ones = torch.ones(512, 512, device="cuda")
else:
    import cupy

    ones = cupy.ones((512, 512), dtype="float32")
history = []
for _ in range(500):
    result = ones + ones  # culprit
    assert float(result.sum()) == 2 * 512 * 512
    if "fixed" not in sys.argv:
        history.append(result)
    time.sleep(0.02)
