"""Trains on CPU with PyTorch's own allocator and with the caching one, and compares CPU time and loss."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PREFIX = Path(os.environ["MLEAK_PREFIX"])
JOBS = {
    "transformer": "tests/programs/train_transformer.py",
    "convolutions": "tests/allocator/programs/train_convolutions.py",
}
WAYS = {
    "stock": [],
    "caching": ["env", f"LD_PRELOAD={PREFIX}/lib/libmleak_torch_cpu.so"],
    "stock, traced": [f"{PREFIX}/bin/mleak", "run", "--"],
    "caching, traced": [f"{PREFIX}/bin/mleak", "run", "--allocator", "caching", "--"],
}


def measure(command: list[str]) -> tuple[float, int, str]:
    """The CPU seconds of the whole tree, its largest resident MiB, and what it printed."""
    with tempfile.TemporaryDirectory() as captures, tempfile.TemporaryFile("w+") as printed:
        variables = os.environ | {"MLEAK_DIR": captures}
        process = subprocess.Popen(command, env=variables, stdout=printed, stderr=subprocess.DEVNULL)
        _, process.returncode, usage = os.wait4(process.pid, 0)
        if process.returncode:
            sys.exit(f"{' '.join(command)} failed")
        printed.seek(0)
        return usage.ru_utime + usage.ru_stime, usage.ru_maxrss >> 10, printed.read().strip()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=f"{os.environ['MLEAK_TEST_CACHE']}/torch/bin/python")
    parser.add_argument("--only", choices=JOBS)
    parser.add_argument("--steps", default="300")
    parser.add_argument("--rounds", type=int, default=4)
    options = parser.parse_args()
    if not os.access(options.python, os.X_OK):
        sys.exit("There is no PyTorch; run scripts/test --frameworks, or give --python.")
    print(f"{'':18}{'CPU s: least':>13}{'median':>8}{'MiB':>6}")
    for job in [JOBS[options.only]] if options.only else JOBS.values():
        runs: dict[str, list[tuple[float, int, str]]] = {way: [] for way in WAYS}
        for _ in range(max(options.rounds, 1)):
            for way, launcher in WAYS.items():
                runs[way].append(measure([*launcher, options.python, str(ROOT / job), options.steps]))
        print(Path(job).name)
        for way, results in runs.items():
            times, sizes, losses = zip(*results)
            figures = f"{min(times):13.2f}{statistics.median(times):8.2f}{max(sizes):6}"
            print(f"  {way:16}{figures}  {', '.join(sorted(set(losses)))}", flush=True)


if __name__ == "__main__":
    main()
