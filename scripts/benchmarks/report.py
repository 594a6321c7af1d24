"""Times reports: on a run of many sites in every format, beside heaptrack_print, and on many ranks."""

from __future__ import annotations

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

PREFIX = Path(os.environ["MLEAK_PREFIX"])
MLEAK = PREFIX / "bin/mleak"
FORMATS = ["text", "json", "html", "junit", "sarif", "markdown", "pprof", "folded"]
Command = Sequence["str | Path"]

# Each decimal digit of a number chooses a function, so every number has a stack of its own.
NATIVE_JOB = r"""
#include <mleak/mleak.h>
#include <stdlib.h>

#define DIGITS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9)
static void *descend(int rest, int depth);
#define DEFINE(n) static void *digit_##n(int rest, int depth) { return descend(rest, depth); }
#define NAME(n) digit_##n,
DIGITS(DEFINE)
static void *(*const digits[])(int, int) = {DIGITS(NAME)};
static size_t size;
void **kept;

static void *descend(int rest, int depth)
{
    return depth ? digits[rest % 10](rest / 10, depth - 1) : malloc(size);
}

int main(int count, char **arguments)
{
    int sites = atoi(arguments[1]);
    size = (size_t)atoi(arguments[2]);
    kept = calloc((size_t)sites, sizeof *kept);
    for (int i = 0; i < sites; i++) {
        kept[i] = descend(i, 6);
        if (i % (sites / 50) == 0)
            mleak_step();
    }
    return count != 3;
}
"""


def python_job(sites: int) -> str:
    """Every site is a line of its own, which holds a block and is judged by itself."""
    functions = [
        f"def load_{number}():\n" + "    keep(bytes(size))\n" * 100 for number in range(sites // 100)
    ]
    calls = [f"load_{number}()\n" for number in range(sites // 100)]
    return "".join(
        ["import os\nkept, size = [], 600\nkeep = kept.append\n", *functions, *calls, "os._exit(0)\n"]
    )


def measure(command: Command, **variables: str) -> tuple[float, float]:
    """CPU seconds, and the peak of resident MiB."""
    quiet = subprocess.DEVNULL
    process = subprocess.Popen(command, stdout=quiet, stderr=quiet, env=os.environ | variables)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command} ended with status {process.returncode}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def record(command: Command, directory: str, **variables: str) -> None:
    shim = str(PREFIX / "lib/libmleak.so")
    measure(command, LD_PRELOAD=shim, MLEAK_DIR=directory, MLEAK_REPORT="0", **variables)


def best_of(rounds: int, commands: dict[str, Command]) -> dict[str, tuple[float, float]]:
    """Each round runs them all, so that a busy machine slows them alike."""
    results = [{name: measure(command) for name, command in commands.items()} for _ in range(rounds)]
    return {name: min(result[name] for result in results) for name in commands}


def commands_for(run: str) -> dict[str, Command]:
    commands: dict[str, Command] = {name: [MLEAK, "report", run, "--format", name] for name in FORMATS}
    return commands | {
        "text --all": [MLEAK, "report", run, "--all"],
        "json --all": [MLEAK, "report", run, "--all", "--format=json"],
        "--suppressions": [MLEAK, "report", run, "--suppressions=known.supp"],
        "pack": [MLEAK, "pack", run, "-o", f"{run}.zst"],
        "text, of the pack": [MLEAK, "report", f"{run}.zst"],
        "watch --once": [MLEAK, "watch", run, "--once"],
    }


def time_sites(sites: int, rounds: int) -> None:
    Path("known.supp").write_text("leak:digit_7\nleak:load_7\n")
    Path("job.py").write_text(python_job(sites))
    native = ["./job", str(sites), "64"]
    record(native, "native", MLEAK_EXACT="1")
    record([sys.executable, "-S", "-m", "py_compile", "job.py"], "compiling")
    (compiled,) = Path("__pycache__").iterdir()
    record([sys.executable, "-S", compiled], "python", MLEAK_EXACT="1")
    commands = commands_for("native")
    if shutil.which("heaptrack"):
        measure(["heaptrack", "-o", "peer", *native])
        (trace,) = Path().glob("peer.*")
        commands["heaptrack_print"] = ["heaptrack_print", "--print-leaks=1", trace]
        commands["heaptrack_print -F"] = ["heaptrack_print", "-F", "/dev/null", trace]
    else:
        print("heaptrack is not installed, so there is no peer")
    results = best_of(rounds, commands), best_of(rounds, commands_for("python"))
    print(f"{sites:,} sites{'':9}{'stacks of one leak':>22}{'Python lines':>22}")
    for name in commands:
        cells = [
            f"{result[name][0]:11.2f} s {result[name][1]:4.0f} MiB" for result in results if name in result
        ]
        print(f"{name:22}" + "".join(cells))


def time_ranks(counts: list[int], rounds: int) -> None:
    print(f"\n{'Ranks of 1,000 sites':22}" + "".join(f"{name:>22}" for name in FORMATS[:3]))
    for count in sorted(counts):
        # The ranks run one after another, and join those before them as long as no minute passes between two.
        directory = f"ranks-{count}"
        for rank in range(count):
            record(["./job", "1000", "4096"], directory, MLEAK_RUN="bench", RANK=str(rank))
        text = subprocess.run([MLEAK, "report", directory], capture_output=True, text=True).stdout
        if f"In {count} processes" not in text:
            sys.exit(f"the {count} ranks did not give one finding:\n{text[:1000]}")
        results = best_of(rounds, {name: commands_for(directory)[name] for name in FORMATS[:3]})
        print(f"{count:<22,}" + "".join(f"{cpu:11.2f} s {mib:4.0f} MiB" for cpu, mib in results.values()))
        shutil.rmtree(directory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sites", type=int, default=100_000, help="from 100 to 1,000,000; 0 for none")
    parser.add_argument("--ranks", type=int, nargs="*", default=[64, 256, 1024])
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    print("CPU time and peak memory, the least of", options.rounds, "rounds\n")
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        Path("job.c").write_text(NATIVE_JOB)
        subprocess.run(["cc", "-g", "-O0", f"-I{PREFIX}/include", "job.c", "-ldl", "-o", "job"], check=True)
        if options.sites:
            time_sites(options.sites, options.rounds)
        time_ranks(options.ranks, options.rounds)


if __name__ == "__main__":
    main()
