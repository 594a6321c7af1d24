"""Trains a convolutional net, fed by two forked workers. Usage: train_convolutions.py [STEPS] [leak]"""

import sys

import torch
from torch import nn


class Stripes(torch.utils.data.Dataset):
    def __init__(self, count):
        self.count, self.patterns = count, torch.randn(10, 3, 32, 1).expand(10, 3, 32, 32)

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.patterns[index % 10] + 4 * torch.randn(3, 32, 32), index % 10


def stage(channels, more):
    return nn.Conv2d(channels, more, 3, padding=1), nn.BatchNorm2d(more), nn.ReLU(), nn.MaxPool2d(2)


def main(steps, leaks):
    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = nn.Sequential(*stage(3, 16), *stage(16, 32), nn.Flatten(), nn.Linear(32 * 8 * 8, 10))
    optimizer = torch.optim.SGD(model.parameters(), lr=1e-3, momentum=0.9)
    loader = torch.utils.data.DataLoader(
        Stripes(32 * steps), 32, shuffle=True, num_workers=2, multiprocessing_context="fork"
    )
    seen = []
    for images, labels in loader:
        loss = nn.functional.cross_entropy(model(images), labels)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        if leaks:
            seen.append(images.flip(0))  # culprit
    print(f"loss {loss.item():.9f}")


main(int(sys.argv[1]) if len(sys.argv) > 1 else 300, "leak" in sys.argv)
