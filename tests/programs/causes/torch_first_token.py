"""The state of each text's first token is kept, and keeps those of all its tokens.

Needs: torch
Cause: view_of_base
Cure: made beforehand
Usage: torch_first_token.py [fixed]
"""

import sys

import torch

FIXED = "fixed" in sys.argv

torch.set_num_threads(1)
model, embeddings = torch.nn.Linear(64, 64), torch.zeros(300, 2, 64) if FIXED else [None] * 300
for number in range(300):
    with torch.no_grad():
        states = model(torch.randn(2, 512, 64))
    embeddings[number] = states[:, 0]
