"""Starts jobs that have no shim, and inspects them."""

import json
import time
from pathlib import Path

from harness import PROGRAMS, TIMEOUT

FOLDER = PROGRAMS / "inspect"
GROWS = FOLDER / "grows.py"
STATUSES = {"clean": 0, "leak": 1, "inconclusive": 3}
QUICKLY = ("--interval", "0.3")


def start(mleak, *command, **variables):
    job = mleak.start(*command, traced=False, PYTHONDONTWRITEBYTECODE=1, **variables)
    assert job.stdout.readline() == "ready\n", job.stderr.read()
    return job


def inspect(mleak, pid, *options):
    done = mleak.command("inspect", pid, *QUICKLY, "--format", "json", *options, status=None)
    assert done.stdout, done.stderr
    report = json.loads(done.stdout)
    assert done.returncode == STATUSES[report["verdict"]]
    return report


def stall(mleak, build, pid, *options, pause=1):
    """Starts mleak, which stalls in that pause until it is given a line."""
    variables = {"LD_PRELOAD": build(FOLDER / "stalls_in_pause.c", "-shared", "-fPIC"), "STALL_IN": pause}
    options = *QUICKLY, "--format=json", f"--max-pause={2 * TIMEOUT}", *options
    inspector = mleak.start(mleak.program, "inspect", pid, *options, traced=False, **variables)
    assert inspector.stderr.readline() == "held\n"
    return inspector


def keepers_in(report):
    return sorted([keeper["name"] for keeper in finding["keepers"]] for finding in report["findings"])


def not_seen(report):
    return [spot["reason"] for process in report["processes"] for spot in process["not_seen"]]


def thread_states(pid):
    return {
        (task / "stat").read_text().rpartition(") ")[2][0] for task in Path(f"/proc/{pid}/task").iterdir()
    }


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
