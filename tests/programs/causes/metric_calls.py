"""A metric is called for the value of each batch, and keeps the batch too.

Needs: jobs
Cause: metric_state
Cure: reset()
Snapshots: 0
Usage: metric_calls.py [fixed]
"""

import sys

import torch
from torchmetrics.classification import BinaryAUROC

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
metric = BinaryAUROC()
for _ in range(60):
    for _ in range(4):
        metric(torch.rand(8192), torch.randint(2, (8192,)))
    if FIXED:
        metric.reset()
