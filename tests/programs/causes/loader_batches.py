"""The labels of each batch are kept as the loader's worker sent them.

Needs: torch
Cause: loader_batches
Cure: .clone()
Snapshots: 0
Usage: loader_batches.py [fixed]
"""

import sys

import torch

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
data, seen = torch.utils.data.TensorDataset(torch.arange(1200)), []
for (labels,) in torch.utils.data.DataLoader(data, batch_size=4, num_workers=1):
    seen.append(labels.clone() if FIXED else labels)
