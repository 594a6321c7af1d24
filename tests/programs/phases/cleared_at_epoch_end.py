"""Mechanism: no leak. The only epoch gathers its outputs for a metric, and then clears them.
Needs: torch
Expect: accumulation
Reason: released
"""

import torch

torch.set_num_threads(1)
layer, outputs = torch.nn.Linear(256, 512), []
for _ in range(1200):
    scores = layer(torch.randn(64, 256))  # allocates
    scores.abs().mean().backward()
    outputs.append(scores.detach())  # keeps
print(min(output.min() for output in outputs))
outputs.clear()
