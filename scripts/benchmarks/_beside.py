"""The command line of a benchmark that runs inside the test environment which has its peer."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Callable
from pathlib import Path


def run(compare: Callable[[str, int], None], description: str, environment: str, rounds: int) -> None:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--only", default="", help="run the rows whose label has this text")
    parser.add_argument("--rounds", type=int, default=rounds)
    parser.add_argument("--inside", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.inside:
        compare(arguments.only, arguments.rounds)
        return
    python = Path(os.environ["MLEAK_TEST_CACHE"], environment, "bin/python")
    if not python.exists():
        sys.exit(f"There is no {python}; scripts/test --frameworks makes it.")
    variables = {"PYTHONPATH": f"{os.environ['MLEAK_PREFIX']}/lib/python", "TF_CPP_MIN_LOG_LEVEL": "3"}
    os.execve(python, [str(python), "-B", *sys.argv, "--inside"], os.environ | variables)
