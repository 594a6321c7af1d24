"""What snapshots cost a job that leaks tensors or small objects, beside the same with MLEAK_KEEPERS=0."""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, NamedTuple

PREFIX = Path(os.environ["MLEAK_PREFIX"])
JOBS = Path(__file__).with_name("_snapshot_jobs.py")
MIB = 1 << 20


class Run(NamedTuple):
    pace: float  # steps in a second
    longest: float  # seconds in one step
    leaked: int
    snapshots: list[dict[str, Any]]
    findings: list[dict[str, Any]]


def measure(command: list[str], keepers: bool) -> Run:
    with tempfile.TemporaryDirectory() as captures:
        variables = os.environ | {"MLEAK_DIR": captures}
        shim = {"LD_PRELOAD": f"{PREFIX}/lib/libmleak.so", "MLEAK_REPORT": "0"}
        shim["MLEAK_KEEPERS"] = str(int(keepers))
        job = subprocess.run(command, env=variables | shim, capture_output=True, text=True)
        if job.returncode:
            sys.exit(f"{' '.join(command)} failed:\n{job.stderr}")
        report = subprocess.check_output([PREFIX / "bin/mleak", "report", "--format", "json"], env=variables)
        files = [json.loads(path.read_text()) for path in Path(captures).rglob("*.keepers")]
    snapshots = [snapshot for file in files for snapshot in file["snapshots"]]
    return Run(**json.loads(job.stdout), snapshots=snapshots, findings=json.loads(report)["findings"])


def keepers_of(finding: dict[str, Any]) -> str:
    names = [
        f"{keeper['name']} ({keeper.get('type')}), line {(keeper.get('at') or {}).get('line')}"
        for keeper in finding.get("keepers", [])
    ]
    return " and ".join(names) or f"none ({finding.get('no_keeper', {}).get('reason')})"


def print_comparison(run: Run, peer: Run, seconds: float) -> None:
    times = [snapshot["reader_cpu_ns"] / 1e9 for snapshot in run.snapshots]
    peak = max((snapshot["reader_peak_bytes"] for snapshot in run.snapshots), default=0)
    cut_short = sum(any(each["reason"] == "too_large" for each in one["unkept"]) for one in run.snapshots)
    total, most, gain = sum(times), max(times, default=0), run.pace / peer.pace - 1
    rows = {
        "Leaked": f"{run.leaked // MIB} MiB; without snapshots {peer.leaked // MIB}",
        "Snapshots": f"{len(times)}, of which {cut_short} ran out of budget",
        "Readers' CPU": f"{total:.2f} s, or {total / seconds:.2%}; at most {most:.2f} s in one",
        "Readers' peak": f"{peak // MIB} MiB",
        "Longest step": f"{run.longest:.3f} s; without snapshots {peer.longest:.3f}",
        "Steps a second": f"{run.pace:.1f}; without snapshots {peer.pace:.1f}: {gain:+.2%}",
        "Keepers": "; ".join(map(keepers_of, run.findings)) or "there is no finding",
    }
    for title, row in rows.items():
        print(f"  {title:16}{row}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=f"{os.environ['MLEAK_TEST_CACHE']}/torch/bin/python")
    parser.add_argument("--only", choices=["tensors", "objects"])
    parser.add_argument("--seconds", type=float, default=600, help="for each of the four runs")
    parser.add_argument("--gib", type=float, default=4, help="how much each job leaks")
    options = parser.parse_args()
    if not os.access(options.python, os.X_OK):
        sys.exit("There is no PyTorch; run scripts/test --frameworks, or give --python.")
    for job in [options.only] if options.only else ["tensors", "objects"]:
        command = [options.python, "-B", str(JOBS), job, str(options.seconds), str(options.gib * 1024 * MIB)]
        print(job, flush=True)
        print_comparison(measure(command, True), measure(command, False), options.seconds)


if __name__ == "__main__":
    main()
