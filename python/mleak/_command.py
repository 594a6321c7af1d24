"""The `mleak` command as pip installs it: a script that hands over to the real one."""

import os
import signal
import sys

from mleak import _installation


def main() -> None:
    # Python ignores these, and the program that mleak runs would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    command = _installation.command()
    os.execve(command, [command, *sys.argv[1:]], _original_environment())


def _original_environment() -> dict[bytes, bytes]:
    """Python may have set LC_CTYPE for itself."""
    try:
        with open("/proc/self/environ", "rb") as file:
            entries = [entry.partition(b"=") for entry in file.read().split(b"\0")]
    except OSError:
        return dict(os.environb)
    original = {name: value for name, _, value in entries}
    environment = {name: value for name, value in os.environb.items() if name != b"LC_CTYPE"}
    if b"LC_CTYPE" in original:
        environment[b"LC_CTYPE"] = original[b"LC_CTYPE"]
    return environment
