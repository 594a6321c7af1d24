"""The verdict on the real jobs of tests/programs/jobs, healthy and leaking, at several lengths."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from _launch import PROGRAMS, LaunchError, environment_of, launch
from _truth import healthy_truth_of, shortfall, step_kind, truth_of

PREFIX = Path(os.environ["MLEAK_PREFIX"]).resolve()
JOBS = {source.stem: source for source in sorted((PROGRAMS / "jobs").glob("[a-z]*.py"))}


@dataclass(frozen=True)
class Case:
    job: str
    length: int
    leaks: bool

    def __str__(self) -> str:
        return f"{self.job}-{self.length}-{'leaking' if self.leaks else 'healthy'}"


@dataclass
class Outcome:
    seconds: float
    wrong: str | None
    unit: str | None = None


def run(case: Case, folder: Path) -> Outcome:
    source, start = JOBS[case.job], time.monotonic()
    try:
        launch(PREFIX, source, [str(case.length), *["leak"] * case.leaks], folder)
    except LaunchError as error:
        return Outcome(time.monotonic() - start, str(error))
    report = json.loads((folder / "report.json").read_text())
    wrong = shortfall(truth_of(source) if case.leaks else healthy_truth_of(source), report)
    unit = step_kind(report["findings"][0]) if case.leaks and not wrong else None
    return Outcome(time.monotonic() - start, wrong, unit)


def run_in_new_folder(case: Case, number: int, keep: Path | None) -> Outcome:
    if keep:
        folder = keep.resolve() / f"{case}-{number}"
        folder.mkdir(parents=True)
        return run(case, folder)
    with tempfile.TemporaryDirectory() as scratch:
        return run(case, Path(scratch))


def print_outcomes(case: Case, outcomes: list[Outcome]) -> None:
    wrong = Counter(outcome.wrong for outcome in outcomes if outcome.wrong)
    right, seconds = len(outcomes) - sum(wrong.values()), statistics.median(o.seconds for o in outcomes)
    units = ", ".join(sorted({f"per {outcome.unit}" for outcome in outcomes if outcome.unit}))
    print(f"{case!s:32}{right}/{len(outcomes)} right {seconds:6.1f} s  {units}".rstrip())
    for what, count in wrong.most_common():
        print(f"    {count} x {what}")
    sys.stdout.flush()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"by default all of {', '.join(JOBS)}")
    parser.add_argument("--lengths", type=int, nargs="+", default=[1, 10], help="1 is a smoke test")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--only", choices=["healthy", "leaking"])
    parser.add_argument("--parallel", type=int, default=1, metavar="N", help="run N at a time")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for each run's captures and reports")
    options = parser.parse_args()
    if unknown := set(options.jobs) - set(JOBS):
        parser.error(f"there is no job {', '.join(sorted(unknown))}")
    if min(options.runs, options.parallel, *options.lengths) < 1:
        parser.error("--lengths, --runs and --parallel are 1 or more")
    if options.keep and any(options.keep.glob("*")):
        parser.error(f"{options.keep} is not empty")
    cases = [
        Case(job, length, leaks)
        for job in dict.fromkeys(options.jobs or JOBS)
        for length in sorted(set(options.lengths))
        for leaks in (False, True)
        if options.only != ("healthy" if leaks else "leaking")
        and (not leaks or truth_of(JOBS[job]).expect == "leak")
    ]
    for case in cases:  # so that making one is no part of a job's time
        environment_of(JOBS[case.job])
    pool, right = ThreadPoolExecutor(options.parallel), 0
    try:
        started = {
            case: [pool.submit(run_in_new_folder, case, n + 1, options.keep) for n in range(options.runs)]
            for case in cases
        }
        for case, runs in started.items():
            outcomes = [each.result() for each in runs]
            print_outcomes(case, outcomes)
            right += not any(outcome.wrong for outcome in outcomes)
    finally:
        pool.shutdown(cancel_futures=True)
    print(f"Right in every run: {right} of {len(cases)}")
    return int(right < len(cases))


if __name__ == "__main__":
    sys.exit(main())
