"""gfile.local_copy, for libraries that need a real file."""

from __future__ import annotations

import os

from mleak.gfile import _paths, errors
from mleak.gfile._open import is_local

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from contextlib import AbstractContextManager

    from _typeshed import StrOrBytesPath


def local_copy(
    path: StrOrBytesPath, mode: str = "r", *, directory: StrOrBytesPath | None = None
) -> AbstractContextManager[str]:
    """A context manager that yields a local path in place of `path`, a file or a directory of any scheme.

    Mode "r" downloads it first. Mode "w" yields a path where nothing is yet, and uploads what the block makes
    there, unless the block raises. Mode "r+" does both. The copy is made below `directory`, by default the
    temporary one, and is deleted afterwards. A local path is yielded as it is, and nothing is copied.
    """
    import contextlib  # which takes longer to import than gfile does

    if mode not in ("r", "w", "r+"):
        raise ValueError(f"mode must be 'r', 'w' or 'r+', not {mode!r}")
    return contextlib.contextmanager(_lend)(os.fsdecode(path), mode, directory)


def _lend(path: str, mode: str, directory: StrOrBytesPath | None) -> Iterator[str]:
    import tempfile

    is_directory = _paths.isdir(path) if mode == "w" else _paths.stat(path).is_directory
    if is_local(path):
        _paths.exists(path)  # refuses an unknown scheme
        yield "/" + path[len("file://") :].partition("/")[2] if path.startswith("file://") else path
        return
    owner = os.getpid()
    folder = os.path.abspath(
        tempfile.mkdtemp(prefix="gfile-", dir=os.fsdecode(directory) if directory else None)
    )
    try:
        # Libraries choose a format by the name.
        name = path.rstrip("/").rpartition("/")[2]
        local = os.path.join(folder, "root" if name in ("", ".", "..") else name)
        if mode != "w":
            _copy(path, local, is_directory)
        yield local
        if mode != "r" and os.getpid() == owner:
            _upload(local, path, is_directory)
    finally:
        if os.getpid() == owner:  # a forked worker that leaves the block must not delete its parent's copy
            _paths.rmtree(folder)


def _upload(local: str, path: str, was_directory: bool) -> None:
    if not os.path.exists(local):
        others = sorted(os.listdir(os.path.dirname(local)))
        reason = f"nothing was uploaded, since the block made nothing at {local}"
        raise errors._from_library(
            errors.NOT_FOUND,
            f"{path}; {reason}" + (f"; it made {', '.join(others)} instead" if others else ""),
        )
    if was_directory and not os.path.isdir(local):
        raise errors._from_library(errors.FAILED_PRECONDITION, f"{path}; a file cannot replace a directory")
    _copy(local, path, os.path.isdir(local))


def _copy(source: str, target: str, is_directory: bool) -> None:
    if not is_directory:
        _paths.copy(source, target, overwrite=True)
        return
    for parent, _, files in _paths.walk(source):
        destination = os.path.join(target, parent[len(source) :].lstrip("/"))
        _paths.makedirs(destination)
        for name in files:
            _paths.copy(os.path.join(parent, name), os.path.join(destination, name), overwrite=True)
