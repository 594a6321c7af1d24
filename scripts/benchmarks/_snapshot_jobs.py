"""Jobs that leak a given amount at an even pace, and print how much work they did meanwhile.

Usage: _snapshot_jobs.py JOB SECONDS BYTES
"""

from __future__ import annotations

import json
import os
import sys
import time
from collections.abc import Callable

# Does one step of work, and keeps something if it is told to.
Step = Callable[[bool], None]


def tensors() -> Step:
    import torch  # type: ignore[import-not-found]

    torch.manual_seed(0)
    torch.set_num_threads(1)
    model = torch.nn.Sequential(torch.nn.Linear(256, 512), torch.nn.ReLU(), torch.nn.Linear(512, 1024))
    optimizer = torch.optim.AdamW(model.parameters())
    inputs, targets = torch.randn(128, 256), torch.randn(128, 1024)
    kept = []

    def step(keeps: bool) -> None:
        outputs = model(inputs)
        optimizer.zero_grad()
        torch.nn.functional.mse_loss(outputs, targets).backward()
        optimizer.step()
        if keeps:
            kept.append(outputs.detach())

    return step


def objects() -> Step:
    text = json.dumps([{"id": 1000 + row, "name": f"row {row}", "tags": [row / 7]} for row in range(1000)])
    kept = []

    def step(keeps: bool) -> None:
        rows = json.loads(text)
        if keeps:
            kept.extend(rows)

    return step


def resident_bytes() -> int:
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main(step: Step, seconds: float, size: float) -> None:
    step(False)
    base, steps, longest = resident_bytes(), 0, 0.0
    began = now = time.monotonic()
    while now - began < seconds:
        step(resident_bytes() - base < size * (now - began) / seconds)
        before, now = now, time.monotonic()
        steps, longest = steps + 1, max(longest, now - before)
    done = {"pace": steps / (now - began), "longest": longest, "leaked": resident_bytes() - base}
    print(json.dumps(done), flush=True)


if __name__ == "__main__":
    main({"tensors": tensors, "objects": objects}[sys.argv[1]](), float(sys.argv[2]), float(sys.argv[3]))
