"""Gets the shim into the process that runs the tests, which means starting pytest again."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import tempfile
import threading

import pytest

from mleak import _installation
from mleak._recording import shim_is_loaded

# Holds what the variables were before the restart, and so also says that there has been one.
ORIGINALS = "MLEAK_PYTEST_ORIGINALS"


def _is_xdist_worker() -> bool:
    """A pytest that a worker's test starts has the variable too, but it is run from a file."""
    return "PYTEST_XDIST_WORKER" in os.environ and not hasattr(sys.modules["__main__"], "__file__")


def _needs_restart() -> bool:
    if shim_is_loaded() or _is_xdist_worker():
        return False
    if ORIGINALS in os.environ:
        raise pytest.UsageError(f"--mleak: {sys.executable} ignores LD_PRELOAD; is it static or set-user-id?")
    return True


def _environment(directory: str) -> dict[str, str]:
    try:
        asked = subprocess.run([_installation.command(), "--lib"], capture_output=True, text=True)
    except OSError as error:
        raise pytest.UsageError(f"--mleak: cannot run the mleak command: {error}") from None
    if asked.returncode:
        raise pytest.UsageError(asked.stderr.strip())
    changes = {
        "LD_PRELOAD": ":".join(filter(None, [asked.stdout.strip(), os.environ.get("LD_PRELOAD")])),
        "MLEAK_DIR": directory,
        "MLEAK_REPORT": "0",
        # A long suite has far more stacks than one job.
        "MLEAK_MAX_CAPTURE": os.environ.get("MLEAK_MAX_CAPTURE", "512MiB"),
    }
    originals = json.dumps({name: os.environ.get(name) for name in changes})
    return {**os.environ, **changes, ORIGINALS: originals}


def _wait_for(child: subprocess.Popen[bytes]) -> int:
    if threading.current_thread() is not threading.main_thread():
        return child.wait()
    forwarded = (signal.SIGHUP, signal.SIGTERM)
    before = {number: signal.signal(number, lambda sent, _: child.send_signal(sent)) for number in forwarded}
    before[signal.SIGINT] = signal.signal(signal.SIGINT, signal.SIG_IGN)  # the terminal sends it to both
    try:
        return child.wait()
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


def _run_traced(arguments: list[str], config: pytest.Config) -> int:
    """In a child and not by exec, so that someone is left to delete the captures, even after a crash."""
    sys.stdout.flush()
    sys.stderr.flush()
    with tempfile.TemporaryDirectory(prefix="mleak-pytest-") as directory:
        environment = _environment(directory)
        folder = config.invocation_params.dir
        status = _wait_for(subprocess.Popen([sys.executable, *arguments], env=environment, cwd=folder))
    return status if status >= 0 else 128 - status


def _is_only_pytest(arguments: list[str]) -> bool:
    """As opposed to a program that has called pytest.main(), and expects it to return."""
    folder, name = os.path.split(sys.argv[0])
    is_pytest = name in ("pytest", "py.test") or (name, os.path.basename(folder)) == ("__main__.py", "pytest")
    return is_pytest and arguments == sys.argv[1:]


def restart_if_possible(config: pytest.Config) -> None:
    arguments = [str(argument) for argument in config.invocation_params.args]
    if not _is_only_pytest(arguments) or not _needs_restart():
        return
    start = ["-m", "pytest"] if sys.argv[0].endswith("__main__.py") else sys.argv[:1]
    # From Python 3.10 on, the interpreter's own options are kept too.
    original = getattr(sys, "orig_argv", [sys.executable, *start, *arguments])
    os._exit(_run_traced(original[1:], config))  # pytest 7 would warn of a SystemExit here


def run_in_child_if_needed(config: pytest.Config) -> int | None:
    if not _needs_restart():
        return None
    if config.invocation_params.plugins:
        raise pytest.UsageError(
            "--mleak cannot pass plugin objects to a new process; start this program with `mleak run --`"
        )
    arguments = ["-m", "pytest", *map(str, config.invocation_params.args)]
    return _run_traced(arguments, config)


def restore_environment() -> None:
    """Programs that the tests start are not judged, so they should run as they always do."""
    if ORIGINALS not in os.environ:
        return
    for name, value in {**json.loads(os.environ.pop(ORIGINALS)), "MLEAK_TREE": None}.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
