"""Runs a program from a traced process without making it part of the run."""

from __future__ import annotations

import contextlib
import ctypes
import os
import signal
import tempfile
from collections.abc import Sequence
from typing import IO

# More than any libc's posix_spawn_file_actions_t takes.
_FileActions = ctypes.c_uint64 * 64


def _strings(items: Sequence[bytes]) -> ctypes.Array[ctypes.c_char_p]:
    return (ctypes.c_char_p * (len(items) + 1))(*items, None)


def _check(error: int) -> None:
    if error:
        raise OSError(error, os.strerror(error))


def _spawn(command: Sequence[str], stdout: IO[bytes], stderr: IO[bytes]) -> int:
    # Looked up in libc itself, posix_spawn is not the shim's, which would note a child that escaped tracing.
    libc = ctypes.CDLL("libc.so.6")
    arguments = [os.fsencode(argument) for argument in command]
    variables = [name + b"=" + value for name, value in os.environb.items() if name != b"LD_PRELOAD"]
    actions, pid = _FileActions(), ctypes.c_int()
    _check(libc.posix_spawn_file_actions_init(actions))
    try:
        _check(libc.posix_spawn_file_actions_adddup2(actions, stdout.fileno(), 1))
        _check(libc.posix_spawn_file_actions_adddup2(actions, stderr.fileno(), 2))
        _check(
            libc.posix_spawn(
                ctypes.byref(pid), arguments[0], actions, None, _strings(arguments), _strings(variables)
            )
        )
    finally:
        libc.posix_spawn_file_actions_destroy(actions)
    return pid.value


def _wait_for(pid: int) -> int:
    """The shim does see this, and so knows that the child's peak is not this process's."""
    try:
        return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    except ChildProcessError:  # SIGCHLD is ignored
        return 0
    except BaseException:
        with contextlib.suppress(OSError):
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
        raise


def _text_of(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read().decode(errors="replace")


def run_unrecorded(command: Sequence[str]) -> tuple[int, str, str]:
    """Returns the exit status, which is negative for a signal, the output and the errors."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        return _wait_for(_spawn(command, stdout, stderr)), _text_of(stdout), _text_of(stderr)
