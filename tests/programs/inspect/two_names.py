"""Two processes fill the same attribute. The faster knows its owner only as `self`."""

import os

from _pace import steps


class Decoded:
    def __init__(self):
        self.seen = []

    def fill(self):
        for _ in steps():
            self.seen.append(os.urandom(100_000))


def fill(dataset):
    for _ in steps():
        dataset.seen.append(os.urandom(50_000))


if os.fork():
    Decoded().fill()
else:
    fill(Decoded())
