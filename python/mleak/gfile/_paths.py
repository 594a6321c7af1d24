"""The functions of tf.io.gfile."""

from __future__ import annotations

import os

from mleak.gfile import _native, errors

TYPE_CHECKING = False  # importing typing would take longer than the rest of gfile does
if TYPE_CHECKING:
    from collections.abc import Callable, Iterable, Iterator

    from _typeshed import StrOrBytesPath as Path

    Level = tuple[str, list[str], list[str]]

_REMOVED_AT_ONCE = 4000


def exists(path: Path) -> bool:
    """Whether there is a file or a directory at the path. Links are followed."""
    return _native.exists(path)


def isdir(path: Path) -> bool:
    """Whether the path is a directory, or a link to one."""
    return _native.isdir(path)


def stat(path: Path) -> _native.FileStatistics:
    """The path's length, mtime_nsec and is_directory."""
    return _native.stat(path)


def listdir(path: Path) -> list[str]:
    """The names in a directory, in its own order."""
    return _native.listdir(path)


def scandir(path: Path, recursive: bool = False) -> Iterator[_native.Entry]:
    """Yields (path, length, mtime_nsec, is_directory, is_link) for each entry of a directory, lazily.

    With `recursive`, it yields everything below, each directory before its content, and follows no link. An
    object store takes one request for 1,000 keys.
    """
    scan = _native.open_scan(path, recursive)
    while entries := _native.next_entries(scan):
        yield from entries


def glob(pattern: Path | Iterable[Path], *, recursive: bool = False) -> list[str]:
    """The paths that match a pattern, sorted, or those of several patterns in turn.

    With `recursive`, a part that is `**` matches any number of directories.
    """
    if isinstance(pattern, (str, bytes, os.PathLike)):
        return _native.glob(pattern, recursive)
    return [path for each in pattern for path in _native.glob(each, recursive)]


def mkdir(path: Path) -> None:
    """Makes one directory, unless something is already there."""
    try:
        _native.mkdir(path, False)
    except errors.AlreadyExistsError:
        return


def makedirs(path: Path) -> None:
    """Makes a directory and its parents, unless they are there."""
    _native.mkdir(path, True)


def remove(path: Path) -> None:
    """Deletes a file or a link."""
    _native.remove(path)


def remove_all(paths: Iterable[Path]) -> None:
    """Deletes files and links, 1,000 to a request in an object store. One that is missing is no error."""
    if isinstance(paths, (str, bytes, os.PathLike)):
        raise TypeError(f"remove_all takes several paths, not one; use remove({paths!r})")
    remaining = iter(paths)
    while batch := tuple(path for _, path in zip(range(_REMOVED_AT_ONCE), remaining)):
        _native.remove_all(batch)


def rmtree(path: Path) -> None:
    """Deletes the path and all below it. Links are deleted, not followed."""
    _native.rmtree(path)


def copy(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Copies one file, between any two schemes."""
    _native.copy(src, dst, overwrite)


def rename(src: Path, dst: Path, overwrite: bool = False) -> None:
    """Moves a file or a directory within its file system."""
    _native.rename(src, dst, overwrite)


def join(path: Path, *paths: Path) -> str:
    """Joins the parts of a path or of an address with a scheme."""
    return os.path.join(os.fsdecode(path), *map(os.fsdecode, paths))


def get_registered_schemes() -> list[str]:
    """The schemes that paths may start with. The empty one stands for plain paths."""
    return list(_native.schemes())


def buffer_memory() -> int:
    """The bytes that the buffers and compressors of all open files occupy, filled or not."""
    return _native.memory()


class _Directory:
    """One on a walk's stack."""

    def __init__(self, path: str, parent: _Directory | None, is_link: bool) -> None:
        self.path, self.parent = path, parent
        self.is_below_link: bool = is_link or (parent is not None and parent.is_below_link)
        self.level: Level | None = None
        self._identity: tuple[int, int] | None = None

    def identity(self) -> tuple[int, int]:
        self._identity = self._identity or _native.identity(self.path)
        return self._identity

    def is_inside_itself(self) -> bool:
        outer = self.parent if self.is_below_link else None
        while outer and outer.identity() != self.identity():
            outer = outer.parent
        return outer is not None


def walk(
    top: Path, topdown: bool = True, onerror: Callable[[errors.OpError], object] | None = None
) -> Iterator[Level]:
    """Yields (directory, subdirectories, files) for the top and all below it, as os.walk does.

    Links are followed, except into a directory that the walk is already in. A directory that cannot be listed
    goes to `onerror`; without that, a missing one is passed over and any other raises.
    """
    stack = [_Directory(os.fsdecode(top), None, False)]
    tree = None
    while stack:
        directory = stack.pop()
        if directory.level:
            yield directory.level
            continue
        try:
            if directory.is_inside_itself():
                continue
            tree = tree or _native.open_tree(directory.path)
            subdirectories, files, links = _native.list_in_tree(tree, directory.path)
        except errors.OpError as error:
            if onerror:
                onerror(error)
            elif not isinstance(error, errors.NotFoundError):
                raise
            continue
        if topdown:
            yield directory.path, subdirectories, files
        else:
            directory.level = directory.path, subdirectories, files
            stack.append(directory)
        linked = set(links)
        for name in reversed(subdirectories):
            stack.append(_Directory(os.path.join(directory.path, name), directory, name in linked))
