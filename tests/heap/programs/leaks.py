"""Leaks of each shape that the reader has code for: containers, a chain, a window, cycles and counts."""

import collections
import ctypes
import gc

import snapshots

SIZE = 20000


class Node:
    def __init__(self, value: object, other: object = None) -> None:
        self.value, self.other = value, other


def make_trainer() -> Node:
    """A walk comes to the window first, and to the history only after much else."""
    vocabulary = [(word,) for word in range(30000)]
    return Node(collections.deque(maxlen=60), {"vocabulary": vocabulary, "history": [], "seen": set()})


def make_hook():
    """The hook leads to the newest link just as that leads to the next."""
    state = Node(None)

    def hook(value):
        link = (state.value, value)
        state.value = lambda: link

    return hook


def main() -> None:
    newest, by_step, hook = None, collections.OrderedDict(), make_hook()
    for step in snapshots.steps(120):
        loss = bytes(SIZE)
        trainer.value.append(loss)
        trainer.other["history"].append((step, loss))
        trainer.other["seen"].add(str(step).ljust(SIZE))
        by_step[step] = {"image": bytearray(SIZE)}
        newest = Node(bytes(SIZE), newest)
        hook(bytes(SIZE))
        cycle = Node(bytes(SIZE))
        cycle.other = [cycle]
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(bytearray(SIZE)))
    snapshots.take()


gc.disable()
trainer = make_trainer()
main()
