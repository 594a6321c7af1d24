"""Fd and /dev/shm leak. A tensor from a loader worker lives in shared memory; keeping
it keeps a descriptor (received over a socket, not opened) and a mapping. The twin keeps a
copy.

Needs: torch
Expect: leak fd
Usage: torch_loader_fds.py [fixed]
"""

import sys

import torch

N = 400
FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
data = torch.utils.data.TensorDataset(torch.arange(N * 4))
seen = []
for (labels,) in torch.utils.data.DataLoader(data, batch_size=4, num_workers=1):  # allocates
    seen.append(labels.clone() if FIXED else labels)  # culprit
