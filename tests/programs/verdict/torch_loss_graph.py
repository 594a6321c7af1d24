"""Reachable growth. A running total of loss tensors keeps the autograd graph and saved
activations of every validation step. The bytes are allocated by the forward pass, not on
the culprit line.

Needs: torch
Expect: leak heap
Usage: torch_loss_graph.py [fixed]
"""

import sys

import torch

N = 400
FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(256, 256), torch.nn.Tanh(), torch.nn.Linear(256, 1))
total = 0.0
for _ in range(N):
    batch = torch.randn(64, 256)  # allocates
    loss = model(batch).square().mean()  # allocates
    total = total + (loss.item() if FIXED else loss)  # culprit
