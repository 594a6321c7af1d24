"""The jobs that these tests record, and the checks that several of them make."""

import json
import os
import pty
import select
import shutil
import subprocess
from pathlib import Path

import jsonschema
import pytest
from harness import ROOT, TIMEOUT

SAMPLES = Path(__file__).parent / "samples"
BLOCK = 256 << 10  # too large to be sampled, so amounts are exact
STEPS = 40
FORMATS = [
    "text",
    "json",
    "html",
    "junit",
    "sarif",
    "markdown",
    "pprof",
    "folded",
    "torch-snapshot",
    "prometheus",
    "suppressions",
    "baseline",
]

# Leaks BLOCK a step from `load`, and what its arguments ask for besides. The sum makes steps last alike,
# so that each has a point of its own on the page's charts.
JOB = """\
import ctypes, sys

step = ctypes.PyDLL(None).mleak_mark_step
kept = []


def load():
    kept.append(bytes(0 if "fixed" in sys.argv else 256 << 10))
    if "second" in sys.argv:
        kept.append(bytearray(128 << 10))


def log():
    kept.append(open("/dev/null", "rb", buffering=0))


def main():
    scratch = bytes(3 << 20)
    for _ in range(40):
        load()
        if "files" in sys.argv:
            log()
        step(); sum(range(200_000))
    return len(scratch)


main()
"""

# Grows for a quarter of its steps, on as many lines as its first argument says.
STOPPING_JOB = """\
import ctypes, sys

step = ctypes.PyDLL(None).mleak_mark_step
lines = int(sys.argv[1])
kept = [bytes(80 << 20 if "load" in sys.argv else 0)]


def fill():
    kept.append(bytes(6 << 20 if lines > 0 else 0))
    kept.append(bytes(5 << 20 if lines > 1 else 0))
    kept.append(bytes(4 << 20 if lines > 2 else 0))
    kept.append(bytes(3 << 20 if lines > 3 else 0))


for number in range(48):
    if number < 12:
        fill()
    kept.append(bytes(256 << 10 if "leak" in sys.argv else 0))
    step(); sum(range(200_000))
"""

NATIVE_JOB = """\
#include <mleak/mleak.h>
#include <stdlib.h>

void *volatile kept[2][40];

static void fill_cache(int i)
{
    kept[0][i] = malloc(256 << 10);
}

static void keep_history(int i)
{
    kept[1][i] = malloc(128 << 10);
}

int main(int count, char **arguments)
{
    (void)arguments;
    for (int i = 0; i < 40; i++) {
        fill_cache(i);
        if (count > 1)
            keep_history(i);
        mleak_step();
    }
    return 0;
}
"""


def compile_job(mleak, source=NATIVE_JOB, *flags, name="job.c"):
    path = mleak.folder / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(source)
    include = mleak.program.parent.parent / "include"
    mleak.untraced("cc", "-g", f"-I{include}", path, *flags, "-ldl", "-o", path.with_suffix(""))
    return path.with_suffix("")


def tool(name):
    return shutil.which(name) or pytest.skip(f"{name} is not installed")


def closed(schema):
    """The published schema allows the fields of later releases. This one must name all that it writes."""
    if not isinstance(schema, dict):
        return schema
    parts = {name: closed(part) for name, part in schema.items()}
    return {"additionalProperties": False} | parts if "properties" in schema else parts


def check_schema(report):
    jsonschema.validate(report, closed(json.loads((ROOT / "docs/report.schema.json").read_text())))
    return report


class Terminal:
    """Runs the command with a terminal for its output."""

    def __init__(self, mleak, *arguments):
        self.ours, theirs = pty.openpty()
        command = [mleak.program, *arguments]
        self.process = subprocess.Popen(
            command,
            stdout=theirs,
            stderr=theirs,
            env=mleak.variables,
            cwd=mleak.folder,
            start_new_session=True,
        )
        mleak.started.append(self.process)
        os.close(theirs)
        self.seen = b""

    def read_until(self, done=lambda seen: False):
        """Or until the command ends."""
        while not done(self.seen):
            assert select.select([self.ours], [], [], TIMEOUT)[0], self.seen
            try:
                self.seen += os.read(self.ours, 1 << 16)
            except OSError:
                os.close(self.ours)
                self.process.wait()
                break
        return self.seen
