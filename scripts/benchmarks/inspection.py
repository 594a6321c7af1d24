"""How long `mleak inspect` holds up a job that has GiBs of tensors, or millions of small objects."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

MLEAK = Path(os.environ["MLEAK_PREFIX"], "bin/mleak")
JOB = Path(__file__).with_name("_inspected_jobs.py")
KIB, MIB, GIB = 1 << 10, 1 << 20, 1 << 30


class Job(NamedTuple):
    kind: str
    gib: float
    item_bytes: int


# An object is a tuple of a string and a float, with its place in a list.
JOBS = [
    Job("tensors", 1, 4 * MIB),
    Job("tensors", 4, 4 * MIB),
    Job("tensors", 4, 64 * KIB),
    Job("objects", 0.5, 152),
]


def measure(python: str, job: Job, interval: float) -> str:
    command = [python, "-B", str(JOB), *map(str, job)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as running:
        assert running.stdout
        items = int(running.stdout.readline())
        began = time.monotonic()
        options = [f"--interval={interval}", "--format=json"]
        with subprocess.Popen(
            [MLEAK, "inspect", str(running.pid), *options], stdout=subprocess.PIPE
        ) as mleak:
            assert mleak.stdout
            report = json.load(mleak.stdout)
            usage = os.wait4(mleak.pid, 0)[2]
        seconds = time.monotonic() - began
        felt = float(running.communicate("\n")[0])
    (process,) = report["processes"]
    pauses = process["pauses"]
    keepers = [keeper["name"] for finding in report["findings"] for keeper in finding["keepers"]]
    cells = [
        f"{job.gib:g} GiB in {items:,} {job.kind}",
        f"{process['resident_bytes'] / GIB:.1f} GiB",
        f"{pauses['longest_seconds']:.2f} s",
        f"{felt:.2f} s",
        f"{pauses['total_seconds']:.2f} s in {pauses['count']}",
        f"{seconds:.0f} s",
        f"{usage.ru_utime + usage.ru_stime:.1f} s",
        f"{usage.ru_maxrss // KIB} MiB",
        ", ".join(keepers) or report["verdict"],
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=f"{os.environ['MLEAK_TEST_CACHE']}/torch/bin/python")
    parser.add_argument("--only", choices=["tensors", "objects"])
    parser.add_argument("--interval", type=float, default=5)
    options = parser.parse_args()
    if not os.access(options.python, os.X_OK):
        sys.exit("There is no PyTorch; run scripts/test --frameworks, or give --python.")
    print("| Job | Resident | Longest pause | As felt | All pauses | Answer after | CPU | Memory | Named |")
    print("|---" * 9 + "|")
    for job in JOBS:
        if options.only in (None, job.kind):
            print(measure(options.python, job, options.interval), flush=True)
    print(f"Load average: {os.getloadavg()[0]:.1f}, on {os.cpu_count()} cores")


if __name__ == "__main__":
    main()
