"""Heaps that are too large to read whole, or that make the reader go over the same ground again and again.

Usage: overgrown.py SHAPE [MILLIONS]
"""

import ctypes
import gc
import sys

import snapshots

STEPS, SITES = 50, 2000
PER_STEP = int(float(sys.argv[2] if len(sys.argv) > 2 else 1) * 1e6) // STEPS


def chain() -> None:
    kept = None
    for _ in snapshots.steps(STEPS):
        for _ in range(PER_STEP):
            kept = (kept,)
    snapshots.take()


def nested() -> None:
    kept = []
    for _ in snapshots.steps(STEPS):
        kept.extend([[(item,) for item in range(100)] for _ in range(100)] for _ in range(PER_STEP // 10000))
    snapshots.take()


def sites() -> None:
    makers = [eval(compile("lambda: bytes(20000)", f"site{site}", "eval")) for site in range(SITES)]
    kept = None
    for _ in snapshots.steps(STEPS):
        for make in makers:
            kept = (kept, make())
        for _ in range(PER_STEP):
            kept = (kept,)
    snapshots.take()


def passed_over() -> None:
    """A walk over a list this long takes every third item, and none of these."""
    kept = [None] * 90000
    for step in snapshots.steps(STEPS):
        kept[3 * step + 1] = bytes(100000)
    snapshots.take()


def one_count() -> None:
    """The only reference to the list is in memory that the reader does not look at."""
    address = id(kept := [])
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(kept))
    del kept
    for _ in snapshots.steps(STEPS):
        ctypes.cast(address, ctypes.py_object).value.append(bytes(100000))
    gc.collect()
    snapshots.take()


globals()[sys.argv[1]]()
