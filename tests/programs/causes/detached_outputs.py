"""Whole outputs are kept, detached. There is no graph, and nothing hidden behind a view.

Needs: torch
Cause: none
"""

import torch

torch.set_num_threads(1)
model, outputs = torch.nn.Linear(256, 256), []
for _ in range(400):
    output = model(torch.randn(128, 256)).tanh()
    output.mean().backward()
    outputs.append(output.detach().view(-1))
