"""The verdict and the keeper, each on seeded, generated programs whose truth is known."""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import _keeper_programs
from _keeper_scores import Json, print_scores, score
from _programs import LEAK_SIZES, Program, generate

PREFIX = Path(os.environ["MLEAK_PREFIX"])


def write_files(files: dict[str, str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, source in files.items():
        (folder / name).write_text(source)


def report_on(files: dict[str, str], exact: bool, status: int = 0) -> Json:
    with tempfile.TemporaryDirectory() as folder:
        write_files(files, Path(folder))
        shim = {"LD_PRELOAD": str(PREFIX / "lib/libmleak.so"), "MLEAK_REPORT": "0"}
        variables = os.environ | shim | {"MLEAK_DIR": folder, "MLEAK_EXACT": str(int(exact))}
        job = subprocess.run([sys.executable, "-S", "job.py"], cwd=folder, env=variables)
        if job.returncode != status:
            sys.exit(f"This program ended with status {job.returncode}:\n{files['job.py']}")
        report: Json = json.loads(
            subprocess.check_output([PREFIX / "bin/mleak", "report", "--format=json", folder])
        )
    return report


def accused_lines(program: Program, exact: bool) -> set[int]:
    """0 stands for a finding that has no line, and for a verdict that is neither leak nor clean."""
    report = report_on({"job.py": program.source}, exact)
    lines = {finding.get("culprit", {}).get("line", 0) for finding in report["findings"]}
    return lines | ({0} if report["verdict"] == "inconclusive" else set())


def judge_verdicts(seeds: range, exact: bool) -> None:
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


def judge_keepers(seeds: range, exact: bool) -> None:
    scores = []
    for seed in seeds:
        program = _keeper_programs.generate(seed)
        report = report_on(program.files, exact, -signal.SIGKILL if program.is_killed else 0)
        scores.append(score(seed, program, report))
    print(f"Keepers in {'exact' if exact else 'default'} mode, {len(seeds)} programs with a leak each")
    print_scores(scores)
    sys.stdout.flush()


def show(seed: int, part: str | None, folder: Path | None) -> None:
    files = _keeper_programs.generate(seed).files if part == "keepers" else {"job.py": generate(seed).source}
    if folder:
        write_files(files, folder)
    else:
        print(*(text if name == "job.py" else f"# {name}\n{text}" for name, text in files.items()), sep="\n")


def main() -> None:
    parts = {"verdicts": judge_verdicts, "keepers": judge_keepers}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--programs", type=int, default=500)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--part", choices=list(parts), help="only this one")
    parser.add_argument("--mode", choices=["default", "exact"], help="only this one")
    parser.add_argument(
        "--show", type=int, metavar="SEED", help="print that program of --part, or of verdicts"
    )
    parser.add_argument("--into", type=Path, metavar="FOLDER", help="with --show: write its files there")
    options = parser.parse_args()
    if options.show is not None:
        show(options.show, options.part, options.into)
        return
    seeds = range(options.first_seed, options.first_seed + options.programs)
    for part in [options.part] if options.part else parts:
        for mode in [options.mode] if options.mode else ["default", "exact"]:
            parts[part](seeds, mode == "exact")


if __name__ == "__main__":
    main()
