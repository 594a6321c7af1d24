"""The verdict and the keeper, each on seeded, generated programs whose truth is known."""

from __future__ import annotations

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import _keeper_programs
import _keeper_scores
import _programs
import _verdict_scores
from _truth import Json

PREFIX = Path(os.environ["MLEAK_PREFIX"])


def write_files(files: dict[str, str], folder: Path) -> None:
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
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


def judge_verdicts(seeds: range, exact: bool, pool: ThreadPoolExecutor) -> None:
    def judge(seed: int) -> _verdict_scores.Score:
        program = _programs.generate(seed)
        return _verdict_scores.score(seed, program, report_on(program.files, exact))

    scores = list(pool.map(judge, seeds))
    clean = sum(not each.program.leak_mib for each in scores)
    print(f"{'Exact' if exact else 'Default'} mode, {len(seeds)} programs, {clean} of them clean")
    _verdict_scores.print_scores(scores)


def judge_keepers(seeds: range, exact: bool, pool: ThreadPoolExecutor) -> None:
    def judge(seed: int) -> _keeper_scores.Score:
        program = _keeper_programs.generate(seed)
        report = report_on(program.files, exact, -signal.SIGKILL if program.is_killed else 0)
        return _keeper_scores.score(seed, program, report)

    scores = list(pool.map(judge, seeds))
    print(f"Keepers in {'exact' if exact else 'default'} mode, {len(seeds)} programs with a leak each")
    _keeper_scores.print_scores(scores)


def show(seed: int, part: str | None, folder: Path | None) -> None:
    files = _keeper_programs.generate(seed).files if part == "keepers" else _programs.generate(seed).files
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
    parser.add_argument("--parallel", type=int, default=1, metavar="N", help="run N programs at a time")
    parser.add_argument(
        "--show", type=int, metavar="SEED", help="print that program of --part, or of verdicts"
    )
    parser.add_argument("--into", type=Path, metavar="FOLDER", help="with --show: write its files there")
    options = parser.parse_args()
    if options.show is not None:
        show(options.show, options.part, options.into)
        return
    seeds = range(options.first_seed, options.first_seed + options.programs)
    with ThreadPoolExecutor(options.parallel) as pool:
        for part in [options.part] if options.part else parts:
            for mode in [options.mode] if options.mode else ["default", "exact"]:
                parts[part](seeds, mode == "exact", pool)
                sys.stdout.flush()


if __name__ == "__main__":
    main()
