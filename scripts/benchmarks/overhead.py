"""What tracking costs on jobs of about twenty seconds, beside other trackers.

Each run with a tool has a plain run beside it, and the two trade cores, so that whatever slows one slows the
other. Two plain runs show what noise is left. mleak's time includes its snapshots and its closing report.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "tests/programs"
PREFIX, CACHE = Path(os.environ["MLEAK_PREFIX"]), Path(os.environ["MLEAK_TEST_CACHE"])
SHIM = {"LD_PRELOAD": str(PREFIX / "lib/libmleak.so"), "MLEAK_DIR": "captures"}
JEMALLOC = {"LD_PRELOAD": "libjemalloc.so.2"}


@dataclass
class Cost:
    cpu: float
    wall: float
    resident: int


@dataclass
class Tool:
    name: str
    variables: dict[str, str] = field(default_factory=dict)
    before: list[str] = field(default_factory=list)
    python_options: list[str] = field(default_factory=list)
    baseline: dict[str, str] = field(default_factory=dict)
    is_close: bool = False  # to the plain run, so that it takes more pairs to tell them apart


Side = tuple[list[str], dict[str, str]]
Method = Callable[[list[Side], Path], list[Cost]]


class Run:
    def __init__(self, command: list[str], variables: dict[str, str], folder: Path) -> None:
        self.command, self.started = command, time.perf_counter()
        quiet = subprocess.DEVNULL
        self.child = subprocess.Popen(
            command, env=os.environ | variables, cwd=folder, stdout=quiet, stderr=quiet
        )

    def has_ended(self) -> bool:
        return os.waitid(os.P_PID, self.child.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) is not None

    def finish(self) -> Cost:
        _, self.child.returncode, usage = os.wait4(self.child.pid, 0)
        if self.child.returncode:
            raise subprocess.CalledProcessError(self.child.returncode, self.command)
        return Cost(
            usage.ru_utime + usage.ru_stime, time.perf_counter() - self.started, usage.ru_maxrss << 10
        )


def measure(command: list[str], variables: dict[str, str], folder: Path) -> Cost:
    return Run(command, variables, folder).finish()


def pin(pid: int, core: int) -> None:
    """Some tools run the job as their child."""
    with contextlib.suppress(ProcessLookupError, FileNotFoundError):
        for thread in Path(f"/proc/{pid}/task").iterdir():
            os.sched_setaffinity(int(thread.name), {core})
            for child in (thread / "children").read_text().split():
                pin(int(child), core)


def side_by_side(sides: list[Side], folder: Path) -> list[Cost]:
    cores = sorted(os.sched_getaffinity(0))[:2]
    runs = [Run(*side, folder) for side in sides]
    while running := [run for run in runs if not run.has_ended()]:
        cores.reverse()
        for run, core in zip(running, cores):
            pin(run.child.pid, core)
        time.sleep(0.02)
    return [run.finish() for run in runs]


def in_turn(sides: list[Side], folder: Path) -> list[Cost]:
    return [measure(*side, folder) for side in sides]


def paired(command: list[str], tool: Tool, pairs: int, method: Method) -> list[tuple[Cost, Cost]]:
    wrapped = [*tool.before, command[0], *tool.python_options, *command[1:]]
    sides = [(command, tool.baseline), (wrapped, tool.variables)]
    results = []
    for pair in range(pairs):
        with tempfile.TemporaryDirectory() as folder:
            order = -1 if pair % 2 else 1
            plain, traced = method(sides[::order], Path(folder))[::order]
            results.append((plain, traced))
    return results


def spread(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def installed(python: str, package: str) -> dict[str, str]:
    folder = CACHE / package
    if not folder.exists():
        subprocess.run([python, "-m", "pip", "install", "-q", "--target", folder, package], check=True)
    return {"PYTHONPATH": str(folder)}


def own_tools(other_shim: Path | None) -> list[Tool]:
    tools = [
        Tool("mleak", SHIM, is_close=True),
        Tool("mleak, never resting", SHIM | {"MLEAK_REST": "0"}, is_close=True),
        Tool("plain", is_close=True),
        Tool("mleak, exact", SHIM | {"MLEAK_EXACT": "1"}),
    ]
    if other_shim:
        tools.append(Tool("other shim", SHIM | {"LD_PRELOAD": str(other_shim.resolve())}, is_close=True))
    return tools


def peers(python: str) -> list[Tool]:
    memray = [
        "-m",
        "memray",
        "run",
        "-q",
        "--native",
        "--trace-python-allocators",
        "--aggregate",
        "-o",
        "out",
    ]
    sanitizer = subprocess.check_output(["cc", "-print-file-name=liblsan.so"], text=True).strip()
    tools = [
        Tool("memray", installed(python, "memray"), python_options=memray),
        Tool(
            "Scalene", installed(python, "scalene"), python_options=["-m", "scalene", "run", "-o", "out.json"]
        ),
        Tool("tracemalloc", python_options=["-X", "tracemalloc"]),
        Tool("LeakSanitizer", {"LD_PRELOAD": sanitizer, "LSAN_OPTIONS": "leak_check_at_exit=0"}),
        Tool("jemalloc's profiler", JEMALLOC | {"MALLOC_CONF": "prof:true"}, baseline=JEMALLOC),
    ]
    if shutil.which("heaptrack"):
        tools.append(Tool("heaptrack", before=["heaptrack", "-o", "out"]))
    else:
        print("heaptrack is not installed, and is left out", file=sys.stderr)
    return tools


def compare(name: str, command: list[str], tools: list[Tool], options: argparse.Namespace) -> None:
    print(f"\n{name}: CPU time as a multiple of the plain run, memory added, and the plain run's time")
    method = in_turn if "threads" in name else side_by_side  # those need a core each
    for tool in tools:
        if tool.python_options and not command[1].endswith(".py"):
            continue
        try:
            pairs = paired(command, tool, options.pairs if tool.is_close else options.slow_pairs, method)
        except subprocess.CalledProcessError as error:
            print(f"  {tool.name:22}failed: {error}", flush=True)
            continue
        ratios = [traced.cpu / plain.cpu for plain, traced in pairs]
        added = statistics.median(traced.resident - plain.resident for plain, traced in pairs) / (1 << 20)
        seconds = statistics.median(plain.cpu for plain, _ in pairs)
        row = f"  {tool.name:22}{spread(ratios, '.3f'):28}{added:+7.1f} MiB{seconds:6.1f} s"
        print(f"{row}   {len(pairs)} pairs", flush=True)


def time_the_ends(python: str) -> None:
    pairs = paired(["/bin/true"], Tool("mleak", SHIM | {"MLEAK_REPORT": "0"}), 300, in_turn)
    added = [(traced.cpu - plain.cpu) * 1000 for plain, traced in pairs]
    print(f"\nAdded to a process's start and exit: {spread(added, '.1f')} ms")
    for label, script in [("clean", "train_transformer.py"), ("leaking", "verdict/torch_loss_graph.py")]:
        with tempfile.TemporaryDirectory() as folder:
            measure([python, str(PROGRAMS / script)], SHIM, Path(folder))
            report = [str(PREFIX / "bin/mleak"), "report", "captures"]
            seconds = [measure(report, {}, Path(folder)).wall for _ in range(5)]
            print(f"The report of a {label} PyTorch job: {spread(seconds, '.2f')} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    # Even, so that each of the two runs starts first equally often.
    parser.add_argument("--pairs", type=int, default=6, help="for mleak, and for two plain runs")
    parser.add_argument("--slow-pairs", type=int, default=1, help="for exact mode and the peers")
    parser.add_argument("--scale", type=float, default=1, help="multiplies each job's length")
    parser.add_argument("--tool", action="append", help="only the row of this name; may be repeated")
    parser.add_argument("--other-shim", type=Path, help="adds a row: the wheel's, for one")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--python", default=str(CACHE / "torch/bin/python"), help="one that has PyTorch")
    parser.add_argument("only", nargs="?", default="", help="part of a workload's name, or 'ends'")
    options = parser.parse_args()
    if not shutil.which(options.python):
        parser.error(f"there is no {options.python}; run scripts/test --frameworks once, or give --python")
    if options.other_shim and not options.other_shim.is_file():
        parser.error(f"there is no {options.other_shim}")
    tools = own_tools(options.other_shim) + ([] if options.no_peers else peers(options.python))
    names = [tool.name for tool in tools]
    if unknown := set(options.tool or ()) - set(names):
        parser.error(f"there is no row {unknown.pop()!r}; use {', '.join(map(repr, names))}")
    tools = [tool for tool in tools if tool.name in (options.tool or names)]

    # Scalene starts PyTorch's profiler wherever it finds PyTorch, and that takes gigabytes.
    plain_python = shutil.which(CACHE / "python3.12/bin/python") or options.python

    def scaled(length: int) -> str:
        return str(round(length * options.scale))

    with tempfile.TemporaryDirectory() as folder:
        churn = f"{folder}/malloc_churn"
        subprocess.run(["cc", "-O2", "-pthread", PROGRAMS / "malloc_churn.c", "-o", churn], check=True)
        workloads = {
            "train_transformer.py": [options.python, str(PROGRAMS / "train_transformer.py"), scaled(1500)],
            "preprocess_text.py": [plain_python, str(PROGRAMS / "preprocess_text.py"), scaled(2700)],
            "malloc_churn, 1 thread": [churn, scaled(1_100_000_000), "1"],
            "malloc_churn, 2 threads": [churn, scaled(550_000_000), "2"],
        }
        for name, command in workloads.items():
            if options.only in name:
                compare(name, command, tools, options)
    if options.only in ("", "ends"):
        time_the_ends(options.python)


if __name__ == "__main__":
    main()
