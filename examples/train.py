"""Fits a line by gradient descent, and makes the commonest mistake of training loops."""

import random
from array import array


def load_batch(size: int) -> "array[float]":
    return array("d", (random.gauss(0, 1) for _ in range(size)))


def train(steps: int) -> float:
    weight = 0.0
    history = []
    for _ in range(steps):
        batch = load_batch(4096)
        gradient = sum((weight - 3) * x * x for x in batch) / len(batch)
        weight -= 0.05 * gradient
        history.append((gradient, batch))  # only the gradient was wanted
    return weight


print(f"weight {train(400):.3f}")
