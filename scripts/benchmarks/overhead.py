#!/usr/bin/env python3
"""Runs a command with and without the shim, in alternating order, and prints the ratio of their CPU times."""

from __future__ import annotations

import argparse
import os
import resource
import statistics
import subprocess
import tempfile
from pathlib import Path


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def cpu_seconds(command: list[str], variables: dict[str, str]) -> float:
    before = children_seconds()
    subprocess.run(command, env={**os.environ, **variables}, stdout=subprocess.DEVNULL, check=True)
    return children_seconds() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pairs", type=int, default=10)
    parser.add_argument("prefix", type=Path, help="where mleak is installed")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    shim = options.prefix.resolve() / "lib/libmleak.so"
    if not shim.exists() or not options.command:
        parser.error(f"needs {shim} and a command")

    plain: list[float] = []
    traced: list[float] = []
    with tempfile.TemporaryDirectory() as folder:
        sides = [(plain, {}), (traced, {"LD_PRELOAD": str(shim), "MLEAK_DIR": folder, "MLEAK_REPORT": "0"})]
        for _ in range(options.pairs):
            sides.reverse()
            for seconds, variables in sides:
                seconds.append(cpu_seconds(options.command, variables))
    ratios = [with_shim / without for without, with_shim in zip(plain, traced)]
    print(
        f"{statistics.median(ratios):.2f} times the plain run's {statistics.median(plain):.3g} s "
        f"(median of {options.pairs} pairs; {min(ratios):.2f} to {max(ratios):.2f})"
    )


if __name__ == "__main__":
    main()
