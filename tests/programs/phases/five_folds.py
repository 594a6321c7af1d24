"""Mechanism: the model of each fold is kept, so memory rises just five times.
Needs: torch
Expect: leak heap
Step: turn; backward
Usage: five_folds.py [fixed]
"""

import sys

import torch

FIXED = "fixed" in sys.argv


def train():
    layer = torch.nn.Linear(2000, 2000)  # allocates
    optimizer = torch.optim.SGD(layer.parameters())
    for _ in range(25):
        optimizer.zero_grad()
        loss = layer(torch.randn(4, 2000)).abs().mean()
        loss.backward()  # allocates
        optimizer.step()
    return loss.item(), layer


torch.set_num_threads(1)
folds = []
for _ in range(5):
    loss, layer = train()
    folds.append(loss if FIXED else (loss, layer))  # culprit
