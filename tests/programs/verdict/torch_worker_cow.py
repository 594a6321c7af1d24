"""Copy-on-write growth, no allocation at all. Reading Python strings in a forked worker
writes their refcounts and so copies their pages. The twin keeps the names in one numpy
array.

Needs: torch
Expect: copy_on_write
Usage: torch_worker_cow.py [fixed]
"""

import sys

import numpy as np
import torch

N = 300
FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
PER_STEP = 1000


def private_bytes():
    with open("/proc/self/smaps_rollup") as f:
        return next(int(label.split()[1]) * 1024 for label in f if label.startswith("Private_Dirty"))


class Names(torch.utils.data.Dataset):
    def __init__(self):
        names = (b"%0200d" % i for i in range(N * PER_STEP))
        self.names = np.fromiter(names, "S200", N * PER_STEP) if FIXED else list(names)

    def __len__(self):
        return N

    def __getitem__(self, step):
        for i in range(step * PER_STEP, (step + 1) * PER_STEP):
            len(self.names[i])  # culprit
        return private_bytes() if step in (N // 10, N - 1) else 0


marks = [m for m in torch.utils.data.DataLoader(Names(), batch_size=None, num_workers=1) if m]
print("worker private bytes per step:", (marks[-1] - marks[0]) // (N - 1 - N // 10))
