"""The %mleak magic."""

from __future__ import annotations

import shlex
import sys

from mleak import _installation, _recording
from mleak.notebook._unrecorded import run_unrecorded

NOT_TRACED = """\
mleak: this session is not traced, and tracing has to begin when Python does.
In Jupyter, run this once, and then choose the kernel "Python (mleak)":
    {python} -m mleak.notebook install
In a terminal, start IPython with:
    mleak run -- ipython"""

NOT_RECORDED = """\
mleak: the shim is loaded, but there is no capture of this process. It may have been deleted, or its folder
may not be writable. Set MLEAK_DIR to a writable directory, and restart the kernel."""

SHARED_RUN = """\
mleak: note: this kernel is part of a larger run, so the processes that it started are left out here. \
`mleak report {folder}` shows them all."""


def _complain(message: str) -> None:
    print(message, file=sys.stderr)


def show_report(line: str) -> None:
    """Shows mleak's report so far for this kernel.

    The arguments are those of `mleak report`::

        %mleak
        %mleak --all
        %mleak --format html -o leaks.html
    """
    if not _recording.shim_is_loaded():
        return _complain(NOT_TRACED.format(python=shlex.quote(sys.executable)))
    capture = _recording.own_capture()
    if not capture:
        return _complain(NOT_RECORDED)
    try:
        arguments = shlex.split(line)
    except ValueError as error:
        return _complain(f"mleak: cannot read the arguments: {str(error).lower()}")
    # A traced server's folder has its other kernels too.
    run = capture.parent if _recording.is_root() else capture
    try:
        status, output, errors = run_unrecorded([_installation.command(), "report", str(run), *arguments])
    except OSError as error:
        return _complain(f"mleak: cannot run {_installation.command()}: {error.strerror}")
    sys.stdout.write(output)
    sys.stderr.write(errors)
    if status < 0:
        _complain(f"mleak: the report was ended by signal {-status}")
    elif status == 0 and run == capture:
        _complain(SHARED_RUN.format(folder=shlex.quote(str(capture.parent))))
    return None
