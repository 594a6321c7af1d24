"""PyTorch jobs that leak in the way that the argument names. With `fixed` they do not."""

import sys

import torch
from _pace import steps

KIND, FIXED = sys.argv[1], "fixed" in sys.argv
torch.set_num_threads(1)
model = torch.nn.Sequential(torch.nn.Linear(64, 64), torch.nn.ReLU(), torch.nn.Linear(64, 1))


class Decoded(torch.utils.data.Dataset):
    def __init__(self):
        self.seen = {}

    def __len__(self):
        return 1 << 30

    def __getitem__(self, index):
        picture = torch.rand(128, 128)
        if not FIXED:
            self.seen[index] = picture  # workers
        return picture[0, :64].clone()


def sum_losses():
    epoch_loss = 0.0
    for _ in steps():
        loss = model(torch.rand(128, 64)).mean()
        epoch_loss += loss.item() if FIXED else loss  # graph


def load_in_workers():
    batches = iter(torch.utils.data.DataLoader(Decoded(), num_workers=1))
    for _ in range(20):
        model(next(batches)).sum().backward()
    for _ in steps():
        model(next(batches)).sum().backward()


def predict_on_gpu():
    predictions = []
    for step in steps():
        scratch = [torch.empty(1 << 20, dtype=torch.uint8, device="cuda") for _ in range(step % 3 + 1)]
        if not FIXED:
            predictions.append(scratch[0].new_empty(100_000))  # gpu


if KIND == "gpu":
    torch.empty(1, device="cuda")
else:
    model(torch.rand(128, 64)).mean().backward()
{"graph": sum_losses, "workers": load_in_workers, "gpu": predict_on_gpu}[KIND]()
