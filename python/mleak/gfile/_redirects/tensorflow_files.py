"""tf.io.gfile, its compat forms and file_io, which all end in the module file_io.

Programs hold that module's functions and classes under names of their own, so what changes is what those
use: the compiled module below the functions, and the constructor of the files' base class.
"""

from __future__ import annotations

import functools
import os
import sys
from collections.abc import Callable
from types import ModuleType
from typing import TYPE_CHECKING, Any

from mleak import gfile
from mleak.gfile import errors, file_io
from mleak.gfile._redirects.importing import replace

if TYPE_CHECKING:
    from mleak.gfile._redirects.importing import Undo

_FILE_METHODS = "size write read seek seekable readline readlines tell flush close __exit__"


def scheme_of(path: object) -> str | None:
    """None for what is no path, about which TensorFlow has its own complaint."""
    if not isinstance(path, (str, bytes, os.PathLike)):
        return None
    scheme, found, _ = os.fsdecode(path).partition("://")
    return scheme if found and "/" not in scheme else ""


def is_ours(path: object) -> bool:
    """TensorFlow keeps its plug-ins' schemes, and its own ram://, which its C++ reads too."""
    scheme = scheme_of(path)
    return scheme != "ram" and scheme in gfile.get_registered_schemes()


def is_remote(path: object) -> bool:
    return is_ours(path) and scheme_of(path) not in ("", "file")


def _require(path: bytes) -> None:
    if not gfile.exists(path):
        raise errors._from_library(errors.NOT_FOUND, f"{os.fsdecode(path)}; No such file or directory")


def _choosing(ours: Callable[..., Any], theirs: Callable[..., Any]) -> Callable[..., Any]:
    return lambda path, *arguments: (ours if is_ours(path) else theirs)(path, *arguments)


class _Compiled:
    """Stands in for _pywrap_file_io."""

    def __init__(self, module: ModuleType) -> None:
        self._module, self._theirs = module, module._pywrap_file_io
        functions: dict[str, Callable[..., Any]] = {
            "CreateDir": gfile.mkdir,
            "DeleteFile": gfile.remove,
            "DeleteRecursively": gfile.rmtree,
            "FileExists": _require,
            "GetChildren": gfile.listdir,
            "GetMatchingFiles": gfile.glob,
            "HasAtomicMove": file_io.has_atomic_move,
            "IsDirectory": gfile.isdir,
            "RecursivelyCreateDir": gfile.makedirs,
            "Stat": gfile.stat,
        }
        for name, function in functions.items():
            setattr(self, name, _choosing(function, getattr(self._theirs, name)))

    def __getattr__(self, name: str) -> Any:
        return getattr(self._theirs, name)

    def GetRegisteredSchemes(self) -> list[str]:
        return list(dict.fromkeys([*self._theirs.GetRegisteredSchemes(), *gfile.get_registered_schemes()]))

    def CopyFile(self, source: bytes, target: bytes, overwrite: bool) -> None:
        if is_ours(source) and is_ours(target):
            gfile.copy(source, target, overwrite)
        elif not is_remote(source) and not is_remote(target):
            self._theirs.CopyFile(source, target, overwrite)
        elif not overwrite and self._module.file_exists_v2(target):
            raise errors._from_library(errors.ALREADY_EXISTS, f"{os.fsdecode(target)}; file already exists")
        else:  # neither library knows both schemes
            with gfile.local_copy(source) if is_remote(source) else gfile.local_copy(target, "w") as local:
                ends = (os.fsencode(local), target) if is_remote(source) else (source, os.fsencode(local))
                self._theirs.CopyFile(*ends, True)

    def RenameFile(self, source: bytes, target: bytes, overwrite: bool) -> None:
        if is_ours(source) and is_ours(target):
            gfile.rename(source, target, overwrite)
        elif not is_remote(source) and not is_remote(target):
            self._theirs.RenameFile(source, target, overwrite)
        else:
            reason = f"cannot rename to {os.fsdecode(target)}, in another file system; copy it and remove it"
            raise errors._from_library(errors.UNIMPLEMENTED, f"{os.fsdecode(source)}; {reason}")


def _forwarding(name: str) -> Callable[..., Any]:
    return lambda self, *arguments, **options: getattr(self._gfile, name)(*arguments, **options)


@functools.cache
def _forwarding_base(base: type) -> type:
    return type(base.__name__, (base,), {name: _forwarding(name) for name in _FILE_METHODS.split()})


@functools.lru_cache(64)
def _served_by_gfile(kind: type, base: type) -> type:
    """A subclass of `kind` in which gfile's methods come after the program's own, and before `base`'s.

    A file carries this class with it, so it is still gfile's after uninstall().
    """
    bases = (_forwarding_base(base),) if kind is base else (kind, _forwarding_base(base))
    names = {"__module__": kind.__module__, "__reduce__": lambda self: (_unpickle, (kind, base), vars(self))}
    return type(kind.__name__, bases, names)


def _unpickle(kind: type, base: type) -> object:
    return object.__new__(_served_by_gfile(kind, base))


def _redirect_files(base: Any, undo: Undo) -> None:
    construct = base.__init__

    @functools.wraps(construct)
    def construct_and_redirect(self: Any, name: Any, mode: str, *arguments: Any, **options: Any) -> None:
        construct(self, name, mode, *arguments, **options)
        if not is_ours(name):
            return
        self._gfile = gfile.GFile(name, mode, *arguments, **options)
        if not isinstance(self, _forwarding_base(base)):
            self.__class__ = _served_by_gfile(self.__class__, base)

    replace(base, "__init__", construct_and_redirect, undo)


def _rebind(old: object, new: object) -> None:
    """In file_io, and in TensorFlow's public modules, which have copied it from there."""
    for name, module in list(sys.modules.items()):
        if name.startswith("tensorflow.") and name.endswith((".gfile", ".file_io")):
            for attribute in [key for key, value in vars(module).items() if value is old]:
                setattr(module, attribute, new)


def _redirect_walk(module: ModuleType, undo: Undo) -> None:
    """TensorFlow's own walk works too, but asks about every file."""
    theirs = module.walk_v2

    @functools.wraps(theirs)
    def walk(top: Any, topdown: bool = True, onerror: Any = None) -> Any:
        is_redirected = module.walk_v2 is walk and is_ours(top)
        return (gfile.walk if is_redirected else theirs)(top, topdown, onerror)

    _rebind(theirs, walk)
    undo.append(lambda: _rebind(walk, theirs))


def redirect(module: ModuleType, undo: Undo) -> None:
    replace(module, "_pywrap_file_io", _Compiled(module), undo)
    _redirect_files(module.FileIO, undo)
    _redirect_walk(module, undo)
