#!/usr/bin/env python3
"""Runs CPython's own tests with and without the shim, and lists those whose outcomes differ."""

from __future__ import annotations

import argparse
import collections
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from xml.etree import ElementTree

SUITES = [
    "test_os",
    "test_threading",
    "test_subprocess",
    "test_mmap",
    "test_ctypes",
    "test_gc",
    "test_multiprocessing_fork",
]


def outcome_of(case: ElementTree.Element) -> str:
    return next((tag for tag in ("error", "failure", "skipped") if case.find(tag) is not None), "passed")


def run_suite(python: str, suite: str, shim: Path | None) -> dict[str, str]:
    with tempfile.TemporaryDirectory() as folder:
        results = Path(folder, "results.xml")
        traced = {"LD_PRELOAD": str(shim), "MLEAK_DIR": f"{folder}/captures"} if shim else {}
        done = subprocess.run(
            [python, "-m", "test", "--junit-xml", str(results), suite],
            env={**os.environ, **traced},
            cwd=folder,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        cases = list(ElementTree.parse(results).iter("testcase")) if results.exists() else []
        if not cases:
            reason = done.stderr.strip().rpartition("\n")[2]
            sys.exit(f"{suite} ran no test (on Debian, install libpython3.N-testsuite): {reason}")
        outcomes = {case.get("name", ""): outcome_of(case) for case in cases}
        return {**outcomes, "the run as a whole": "passed" if done.returncode == 0 else "failure"}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefix", type=Path, help="where mleak is installed")
    parser.add_argument("suites", nargs="*", default=SUITES)
    parser.add_argument("--python", default=sys.executable, help="one that has the `test` package")
    options = parser.parse_intermixed_args()
    shim = options.prefix.resolve() / "lib/libmleak.so"
    if not shim.exists():
        parser.error(f"{shim} does not exist")
    if not shutil.which(options.python):
        parser.error(f"{options.python} is not a program")

    differences = 0
    for suite in options.suites:
        plain, traced = run_suite(options.python, suite, None), run_suite(options.python, suite, shim)
        differing = sorted(name for name in {*plain, *traced} if plain.get(name) != traced.get(name))
        totals = ", ".join(
            f"{count} {outcome}" for outcome, count in collections.Counter(plain.values()).items()
        )
        print(f"{suite}: {totals}; {len(differing)} differ", flush=True)
        for name in differing:
            print(f"  {name}: {plain.get(name)} without the shim, {traced.get(name)} with it")
        differences += len(differing)
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
