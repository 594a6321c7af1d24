"""Mechanism: no leak. Most of the run loads, on the same curve as train_then_test.py, and then it trains.
Needs: torch
Expect: accumulation
Reason: loaded
"""

import torch

torch.set_num_threads(1)
batches = []
for _ in range(400):
    batches.append(torch.rand(128, 512).sort().values)  # allocates
layer = torch.nn.Linear(512, 8)
optimizer = torch.optim.SGD(layer.parameters())
for batch in batches:
    layer(batch).abs().mean().backward()
    optimizer.step()
    optimizer.zero_grad()
