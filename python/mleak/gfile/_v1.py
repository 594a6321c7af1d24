"""The functions of tf.compat.v1.gfile, whose arguments have other names."""

from __future__ import annotations

from mleak.gfile import _paths

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from _typeshed import StrOrBytesPath as Path

    from mleak.gfile._native import FileStatistics


def Exists(filename: Path) -> bool:
    return _paths.exists(filename)


def Remove(filename: Path) -> None:
    _paths.remove(filename)


def Stat(filename: Path) -> FileStatistics:
    return _paths.stat(filename)


def Glob(filename: Path | Iterable[Path]) -> list[str]:
    return _paths.glob(filename)


def IsDirectory(dirname: Path) -> bool:
    return _paths.isdir(dirname)


def ListDirectory(dirname: Path) -> list[str]:
    return _paths.listdir(dirname)


def MkDir(dirname: Path) -> None:
    _paths.mkdir(dirname)


def MakeDirs(dirname: Path) -> None:
    _paths.makedirs(dirname)


def DeleteRecursively(dirname: Path) -> None:
    _paths.rmtree(dirname)


def Copy(oldpath: Path, newpath: Path, overwrite: bool = False) -> None:
    _paths.copy(oldpath, newpath, overwrite)


def Rename(oldname: Path, newname: Path, overwrite: bool = False) -> None:
    _paths.rename(oldname, newname, overwrite)


def Walk(top: Path, in_order: bool = True) -> Iterator[_paths.Level]:
    return _paths.walk(top, in_order)
