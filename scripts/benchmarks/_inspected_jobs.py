"""Usage: _inspected_jobs.py KIND GIB ITEM_BYTES. Fills memory, and then leaks until it is given a line.

It answers with the longest time between two of its steps, which is the pause as the job feels it.
"""

from __future__ import annotations

import importlib
import select
import sys
import time
from collections.abc import Callable

STEP_SECONDS = 0.002
LEAKED_PER_SECOND = 4 << 20


def maker(kind: str, size: int) -> Callable[[int], object]:
    if kind == "tensors":
        torch = importlib.import_module("torch")
        torch.set_num_threads(1)
        return lambda _: torch.ones(size // 4)
    return lambda number: (str(number), float(number))


def main() -> None:
    kind, gib, size = sys.argv[1], float(sys.argv[2]), int(sys.argv[3])
    make = maker(kind, size)
    loaded = [make(number) for number in range(int(gib * (1 << 30)) // size)]
    leaked: list[object] = []
    print(len(loaded), flush=True)
    began = last = time.monotonic()
    longest = 0.0
    while not select.select([sys.stdin], [], [], STEP_SECONDS)[0]:
        longest = max(longest, time.monotonic() - last)
        while len(leaked) * size < (time.monotonic() - began) * LEAKED_PER_SECOND:
            leaked.append(make(len(leaked)))
        last = time.monotonic()
    print(longest)


if __name__ == "__main__":
    main()
