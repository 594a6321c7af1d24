"""A plain PyTorch loop with DataLoader workers and tqdm, then as long a prediction pass that is concatenated.
Mechanism: with `leak`, training keeps one row of each step's logits, and with it all the rows.
Needs: jobs
Expect: leak heap
Step: backward
Usage: torch_predict.py [LENGTH [leak]]
"""

import sys

import torch
from tqdm import tqdm

LENGTH = int(sys.argv[1]) if sys.argv[1:] else 1
LEAK = "leak" in sys.argv


class Signals(torch.utils.data.Dataset):
    def __init__(self, count):
        self.count = count

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return torch.randn(128), index % 200


def loader(batches):
    return torch.utils.data.DataLoader(Signals(64 * batches), batch_size=64, num_workers=2)


def train(model, examples):
    optimizer = torch.optim.AdamW(model.parameters())
    for _ in range(2):
        for inputs, labels in tqdm(loader(100 * LENGTH)):
            logits = model(inputs)  # allocates
            loss = torch.nn.functional.cross_entropy(logits, labels)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
            if LEAK:
                examples.append(logits.detach()[0])  # culprit


@torch.no_grad()
def predict(model):
    predictions = []
    for inputs, _ in tqdm(loader(300 * LENGTH)):
        predictions.append(model(inputs).softmax(1))
    return torch.cat(predictions)


model = torch.nn.Sequential(torch.nn.Linear(128, 256), torch.nn.ReLU(), torch.nn.Linear(256, 200))
examples = []
train(model, examples)
print(predict(model.eval()).argmax(1).bincount().max())
