"""A list of the losses of an evaluation keeps the graph of each.

Needs: torch
Cause: autograd_graph
Cure: .item()
Usage: autograd_list.py [fixed]
"""

import sys

import torch

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
model, losses = torch.nn.Linear(256, 256), []
for _ in range(400):
    loss = model(torch.randn(128, 256)).tanh().mean()
    losses.append(loss.item() if FIXED else loss)
