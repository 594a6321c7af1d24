"""What tracking costs, beside heaptrack, memray, LeakSanitizer and jemalloc's profiler.

Every run with a tool is paired with a plain run next to it, in alternating order. Closing reports are left
out, and timed apart. Noise hides a few percent that way, so the default mode is also run side by side with
the plain one, and the plain one with itself to show what noise is left.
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
from dataclasses import dataclass, field
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[2] / "tests/programs"
PREFIX, CACHE = Path(os.environ["MLEAK_PREFIX"]), Path(os.environ["MLEAK_TEST_CACHE"])
SHIM = {"LD_PRELOAD": str(PREFIX / "lib/libmleak.so"), "MLEAK_DIR": "captures", "MLEAK_REPORT": "0"}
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
    slow: bool = True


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
            raise SystemExit(f"{' '.join(self.command)} failed")
        return Cost(
            usage.ru_utime + usage.ru_stime, time.perf_counter() - self.started, usage.ru_maxrss << 10
        )


def measure(command: list[str], variables: dict[str, str], folder: Path) -> Cost:
    return Run(command, variables, folder).finish()


def side_by_side(command: list[str], variables: dict[str, str]) -> float:
    """Runs both sides at once, trading cores, so that whatever slows one slows the other."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as folder:
        runs = [Run(command, side, Path(folder)) for side in ({}, variables)]
        while running := [run for run in runs if not run.has_ended()]:
            cores.reverse()
            for run, core in zip(running, cores):
                for thread in os.listdir(f"/proc/{run.child.pid}/task"):
                    with contextlib.suppress(ProcessLookupError):
                        os.sched_setaffinity(int(thread), {core})
            time.sleep(0.02)
        plain, traced = (run.finish() for run in runs)
    return traced.cpu / plain.cpu


def paired(command: list[str], tool: Tool, pairs: int) -> list[tuple[Cost, Cost]]:
    wrapped = [*tool.before, command[0], *tool.python_options, *command[1:]]
    results = []
    for pair in range(pairs):
        with tempfile.TemporaryDirectory() as folder:
            sides = [(command, tool.baseline), (wrapped, tool.variables)]
            order = -1 if pair % 2 else 1
            plain, traced = [measure(*side, Path(folder)) for side in sides[::order]][::order]
            results.append((plain, traced))
    return results


def spread(values: list[float], form: str) -> str:
    return f"{statistics.median(values):{form}} ({min(values):{form}} to {max(values):{form}})"


def find_tools(python: str, with_peers: bool) -> list[Tool]:
    tools = [Tool("mleak", SHIM, slow=False), Tool("mleak exact", SHIM | {"MLEAK_EXACT": "1"})]
    if not with_peers:
        return tools
    memray = CACHE / "memray"
    if not memray.exists():
        subprocess.run([python, "-m", "pip", "install", "-q", "--target", memray, "memray"], check=True)
    options = ["-m", "memray", "run", "-q", "--native", "--trace-python-allocators", "-o", "out"]
    tools.append(Tool("memray", {"PYTHONPATH": str(memray)}, python_options=options))
    if shutil.which("heaptrack"):
        tools.append(Tool("heaptrack", before=["heaptrack", "-o", "out"]))
    else:
        print("heaptrack is not installed, and is left out", file=sys.stderr)
    sanitizer = subprocess.check_output(["cc", "-print-file-name=liblsan.so"], text=True).strip()
    tools.append(Tool("LeakSanitizer", {"LD_PRELOAD": sanitizer, "LSAN_OPTIONS": "leak_check_at_exit=0"}))
    tools.append(Tool("jemalloc's profiler", JEMALLOC | {"MALLOC_CONF": "prof:true"}, baseline=JEMALLOC))
    return tools


def compare(name: str, command: list[str], tools: list[Tool], options: argparse.Namespace) -> None:
    print(f"\n{name}: CPU time as a multiple of the plain run, and memory added")
    for tool in tools:
        if tool.python_options and not command[1].endswith(".py"):
            continue
        pairs = paired(command, tool, options.slow_pairs if tool.slow else options.pairs)
        ratios = [traced.cpu / plain.cpu for plain, traced in pairs]
        added = statistics.median(traced.resident - plain.resident for plain, traced in pairs) / (1 << 20)
        print(f"  {tool.name:22}{spread(ratios, '.2f'):28}{added:+7.1f} MiB   {len(pairs)} pairs", flush=True)


def compare_closely(command: list[str], pairs: int, other_shim: Path | None) -> None:
    other = [("other, side by side", SHIM | {"LD_PRELOAD": str(other_shim.resolve())})] if other_shim else []
    for name, variables in [("mleak, side by side", SHIM), *other, ("plain, side by side", {})]:
        ratios = [side_by_side(command, variables) for _ in range(pairs)]
        print(f"  {name:22}{spread(ratios, '.3f'):42}{pairs} pairs", flush=True)


def time_the_ends(python: str) -> None:
    pairs = paired(["/bin/true"], Tool("mleak", SHIM), 300)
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
    parser.add_argument("--pairs", type=int, default=15, help="for mleak's default mode")
    parser.add_argument("--slow-pairs", type=int, default=3, help="for the rest")
    parser.add_argument("--close-pairs", type=int, default=7, help="for the default mode, side by side")
    parser.add_argument("--other-shim", type=Path, help="also runs side by side: the wheel's, for one")
    parser.add_argument("--no-peers", action="store_true")
    parser.add_argument("--python", default=str(CACHE / "torch/bin/python"), help="one that has PyTorch")
    parser.add_argument("only", nargs="?", default="", help="part of a workload's name, or 'ends'")
    options = parser.parse_args()
    if not shutil.which(options.python):
        parser.error(f"there is no {options.python}; run scripts/test --frameworks once, or give --python")
    if options.other_shim and not options.other_shim.is_file():
        parser.error(f"there is no {options.other_shim}")
    tools = find_tools(options.python, not options.no_peers)
    with tempfile.TemporaryDirectory() as folder:
        churn = f"{folder}/malloc_churn"
        subprocess.run(["cc", "-O2", "-pthread", PROGRAMS / "malloc_churn.c", "-o", churn], check=True)
        workloads = {
            "train_transformer.py": [options.python, str(PROGRAMS / "train_transformer.py"), "150"],
            "preprocess_text.py": [options.python, str(PROGRAMS / "preprocess_text.py"), "100"],
            "malloc_churn, 1 thread": [churn, "10000000", "1"],
            "malloc_churn, 2 threads": [churn, "10000000", "2"],
        }
        for name, command in workloads.items():
            if options.only in name:
                compare(name, command, tools, options)
                if "threads" not in name:
                    compare_closely(command, options.close_pairs, options.other_shim)
    if options.only in ("", "ends"):
        time_the_ends(options.python)


if __name__ == "__main__":
    main()
