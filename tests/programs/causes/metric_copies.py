"""A metric turns logits into probabilities, and keeps those.

Needs: jobs
Cause: metric_state
Cure: reset()
Snapshots: 0
Usage: metric_copies.py [fixed]
"""

import sys

import torch
from torchmetrics.classification import MulticlassAUROC

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
metric, logits, labels = MulticlassAUROC(32), torch.randn(1024, 32), torch.randint(32, (1024,))
for _ in range(100):
    for _ in range(4):
        metric.update(logits, labels)
    if FIXED:
        metric.reset()
