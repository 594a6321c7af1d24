"""For a job that says itself when its one snapshot is taken."""

import ctypes

shim = ctypes.CDLL(None)
shim.mleak_pause_snapshots(1)


def steps(count: int):
    for step in range(count):
        shim.mleak_mark_step()
        yield step


def take() -> None:
    assert shim.mleak_find_keepers() == 0
