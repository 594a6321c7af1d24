"""A sum of losses keeps the graph of every step. Several lines allocate, and no container grows.

Needs: torch
Expect: leak heap
Keeper: epoch_loss (Tensor)
Usage: loss_total.py [fixed]
"""

import sys

import torch

FIXED = "fixed" in sys.argv


def validate():
    encoder, head = torch.nn.Linear(128, 128), torch.nn.Linear(128, 128)
    epoch_loss = 0.0
    for _ in range(1200):
        inputs = torch.rand(96, 128)  # allocates
        hidden = encoder(inputs).relu()  # allocates
        loss = torch.nn.functional.mse_loss(head(hidden), inputs)  # allocates
        epoch_loss += loss.item() if FIXED else loss  # keeps


torch.set_num_threads(1)
validate()
