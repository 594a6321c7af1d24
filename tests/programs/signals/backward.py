"""Usage: backward.py CASE. Each case makes 12 backward passes."""

import contextlib
import os
import sys
import threading

import torch
from torch.utils.checkpoint import checkpoint
from torch.utils.data import DataLoader

PASSES = 12
weight = torch.ones(4, requires_grad=True)


class Failing(torch.autograd.Function):
    @staticmethod
    def forward(_, value):
        return value.clone()

    @staticmethod
    def backward(*_):
        raise ZeroDivisionError


def plain():
    for _ in range(PASSES // 2):
        (weight * 2).sum().backward()
        assert torch.autograd.grad((weight * 3).sum(), weight)[0].tolist() == [3] * 4
    assert weight.grad.tolist() == [PASSES] * 4


def nested(value, depth):
    return checkpoint(nested, value, depth - 1, use_reentrant=True) * 1 if depth else value * 2


def checkpointed():
    for _ in range(PASSES // 2):
        nested(weight, 2).sum().backward()
        checkpoint(torch.sin, weight, use_reentrant=False).sum().backward()


def on_engine_threads():
    """Past a depth of 60 the engine goes on in a thread of its own, as it always does for a GPU."""
    for _ in range(PASSES):
        nested(weight, 70).sum().backward()
    os._exit(0)  # that thread may still want the GIL, and finalization would abort it


def failing():
    for _ in range(PASSES // 2):
        with contextlib.suppress(ZeroDivisionError):
            checkpoint(Failing.apply, weight, use_reentrant=True).sum().backward()
            sys.exit("nothing was raised")
        weight.sum().backward()


def overlapping():
    all_within_a_pass = threading.Barrier(PASSES)

    def wait(_):
        all_within_a_pass.wait()

    def train():
        loss = torch.ones(1, requires_grad=True).sum()
        loss.register_hook(wait)
        loss.backward()

    threads = [threading.Thread(target=train) for _ in range(PASSES)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()


def with_workers():
    for batch in DataLoader(torch.ones(PASSES, 4), num_workers=2):
        (weight * batch).sum().backward()


globals()[sys.argv[1]]()
