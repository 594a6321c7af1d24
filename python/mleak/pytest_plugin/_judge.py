"""Copies this process's capture between a test's repeats, and asks the mleak command what grew."""

from __future__ import annotations

import ctypes
import dataclasses
import gc
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

import _pytest
import pluggy

from mleak import _installation

# Enough for the test of growth, which wants six moments and eight steps.
INTERVALS = 10
STATUS_CLEAN, STATUS_LEAK = 0, 1


@dataclasses.dataclass(frozen=True)
class Settings:
    """The arguments of the marker."""

    repeats: int = 20
    warmup: int = 3
    floor: int | str | None = None
    handle_floor: int | None = None
    max_growth: int | str | None = None
    exact: bool = True

    def __post_init__(self) -> None:
        for name, least in (("repeats", INTERVALS), ("warmup", 1)):
            if not isinstance(value := getattr(self, name), int) or value < least:
                raise TypeError(f"{name}={value!r} is not valid; use a whole number from {least} up")

    def options(self) -> list[str]:
        return [
            f"--floor={'64KiB' if self.floor is None else self.floor}",
            f"--handle-floor={self.repeats // 2 if self.handle_floor is None else self.handle_floor}",
            *([] if self.max_growth is None else [f"--max-growth={self.max_growth}"]),
        ]

    def snapshot_steps(self) -> set[int]:
        return {self.repeats * interval // INTERVALS for interval in range(INTERVALS + 1)}


def record_exactly(on: bool) -> None:
    """A few repeats leak too little to sample, and a whole session allocates too much to record."""
    if switch := getattr(ctypes.PyDLL(None), "mleak_record_exactly", None):
        switch(on)


def pause_search_for_keepers() -> None:
    """The shim would search whenever a line grew, and most of a suite's growth is no test's leak."""
    if pause := getattr(ctypes.PyDLL(None), "mleak_pause_snapshots", None):
        pause(1)


def find_keepers(capture: Path, folder: Path, step: int) -> bool:
    """Puts what keeps this process's blocks beside the copy of that step. Returns whether it could."""
    search = getattr(ctypes.PyDLL(None), "mleak_find_keepers", None)
    if not search or search() != 0:
        return False
    try:
        shutil.copyfile(capture.with_suffix(".keepers"), folder / f"{step}.keepers")
    except OSError:
        return False
    return True


def take_snapshot(capture: Path, folder: Path, step: int) -> None:
    gc.collect()
    shutil.copyfile(capture, folder / str(step))


def _check(
    folder: Path, settings: Settings, suppressions: Sequence[Path]
) -> subprocess.CompletedProcess[str]:
    runners = [
        os.path.dirname(str(module)) + os.sep for module in (_pytest.__file__, pluggy.__file__, __file__)
    ]
    return subprocess.run(
        [
            _installation.command(),
            "check",
            f"--snapshots={folder}",
            *settings.options(),
            *(f"--runner={runner}" for runner in runners),
            *(f"--suppressions={path}" for path in suppressions),
        ],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        env={},
    )


def find_leaks(capture: Path, folder: Path, settings: Settings, suppressions: Sequence[Path]) -> str | None:
    """Why the test should fail, if it should."""
    done = _check(folder, settings, suppressions)
    # The search reads the whole heap, so only a test that leaks pays for it.
    if done.returncode == STATUS_LEAK and find_keepers(capture, folder, settings.repeats):
        done = _check(folder, settings, suppressions)
    if done.returncode == STATUS_CLEAN:
        return None
    # The headline and the notes are about the whole process, and other tests may need a suppression.
    remarks = ("mleak: note: ", "mleak: unused suppression: ")
    lines = [line for line in done.stdout.splitlines()[1:] if not line.startswith(remarks)]
    verdict = "this test leaks" if done.returncode == STATUS_LEAK else "this test could not be judged"
    how = f"a step is one of {settings.repeats} repeats, after {settings.warmup} to warm up"
    return "\n".join([f"mleak: {verdict} ({how})", *lines, *done.stderr.splitlines()])
