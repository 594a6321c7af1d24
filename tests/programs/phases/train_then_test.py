"""Mechanism: the output of every training step is kept. The test pass that follows is as long, and healthy.
Needs: torch
Expect: leak heap
Step: backward
Usage: train_then_test.py [fixed]
"""

import sys

import torch

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
layer, log = torch.nn.Linear(512, 1000), []
optimizer = torch.optim.SGD(layer.parameters())
for _ in range(400):
    scores = layer(torch.randn(128, 512))  # allocates
    scores.logsumexp(1).mean().backward()
    optimizer.step()
    optimizer.zero_grad()
    log.append(scores.max().item() if FIXED else scores.detach())  # culprit
with torch.inference_mode():
    for _ in range(1000):
        layer(torch.randn(128, 512)).max()
