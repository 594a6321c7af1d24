"""The verdict on seeded, generated programs whose truth is known. Every other one has a leak."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from _programs import LEAK_SIZES, Program, generate

PREFIX = Path(os.environ["MLEAK_PREFIX"])


def accused_lines(program: Program, exact: bool) -> set[int]:
    """0 stands for a finding that has no line, and for a verdict that is neither leak nor clean."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "job.py").write_text(program.source)
        shim = {"LD_PRELOAD": str(PREFIX / "lib/libmleak.so"), "MLEAK_REPORT": "0"}
        variables = os.environ | shim | {"MLEAK_DIR": folder, "MLEAK_EXACT": str(int(exact))}
        subprocess.run([sys.executable, "-S", "job.py"], cwd=folder, env=variables, check=True)
        report = json.loads(
            subprocess.check_output([PREFIX / "bin/mleak", "report", "--format=json", folder])
        )
    lines = {finding.get("culprit", {}).get("line", 0) for finding in report["findings"]}
    return lines | ({0} if report["verdict"] == "inconclusive" else set())


def judge_mode(seeds: range, exact: bool) -> None:
    planted: Counter[float] = Counter()
    caught: Counter[float] = Counter()
    alarms, misses = [], []
    for seed in seeds:
        program = generate(seed)
        lines = accused_lines(program, exact)
        planted[program.leak_mib] += 1
        caught[program.leak_mib] += program.leak_line in lines
        if lines - {program.leak_line}:
            alarms.append(seed)
        if program.leak_mib and program.leak_line not in lines:
            misses.append(seed)
    print(f"{'Exact' if exact else 'Default'} mode, {len(seeds)} programs, {planted[0]} of them clean")
    print(f"  With an innocent line accused: {len(alarms)} {alarms or ''}")
    print("  Caught:", ", ".join(f"{caught[mib]}/{planted[mib]} of {mib} MiB" for mib in LEAK_SIZES))
    print("  Seeds missed:", *misses, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--mode", choices=["default", "exact"], help="only this one")
    parser.add_argument("--show", type=int, metavar="SEED", help="print that program")
    options = parser.parse_args()
    if options.show is not None:
        print(generate(options.show).source)
        return
    for mode in [options.mode] if options.mode else ["default", "exact"]:
        judge_mode(range(options.first_seed, options.first_seed + options.programs), mode == "exact")


if __name__ == "__main__":
    main()
