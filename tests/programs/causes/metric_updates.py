"""A metric keeps every batch that it is given.

Needs: jobs
Cause: metric_state
Cure: reset()
Usage: metric_updates.py [fixed]
"""

import sys

import torch
from torchmetrics.classification import BinaryAUROC

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
metric = BinaryAUROC()
for _ in range(100):
    for _ in range(8):
        metric.update(torch.rand(8192), torch.randint(2, (8192,)))
    if FIXED:
        metric.reset()
