"""A metric is called for the value of each batch, and keeps the batch too.

Needs: jobs
Cause: metric_state
Cure: reset()
Snapshots: 0
Usage: metric_calls.py [fixed]
"""

import sys

import torch
from torchmetrics import CatMetric

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
metric, losses = CatMetric(), torch.ones(40000)  # large enough never to be left to sampling
for step in range(250):
    metric(losses * step)
    if FIXED and step % 2:
        metric.reset()
