"""A model trains, and one evaluation gathers all its logits."""

import torch

model = torch.nn.Sequential(torch.nn.Embedding(20000, 512), torch.nn.Linear(512, 2000))
optimizer = torch.optim.SGD(model.parameters(), lr=0.01)


def train():
    for _ in range(15):
        model(torch.randint(20000, (64,))).sum().backward()
        optimizer.step()
        optimizer.zero_grad()


@torch.no_grad()
def evaluate():
    logits = [model(torch.randint(20000, (5000,))) for _ in range(5)]  # culprit
    return torch.cat(logits).argmax(1)  # culprit


train()
evaluate()
train()
