"""A running total of the losses keeps the graph of every step.

Needs: torch
Cause: autograd_graph
Cure: .item()
Usage: autograd_total.py [fixed]
"""

import sys

import torch

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
model, total = torch.nn.Linear(256, 256), 0
for _ in range(400):
    loss = model(torch.randn(128, 256)).tanh().mean()
    total = total + (loss.item() if FIXED else loss)
