"""Finding and opening the files of a data set."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Set
from typing import TYPE_CHECKING

from mleak.gfile import _paths, errors

if TYPE_CHECKING:
    from _typeshed import StrOrBytesPath


def whole_path(path: StrOrBytesPath) -> str:
    """One that a change of the working directory does not affect."""
    name = os.fsdecode(path)
    return (
        name
        if "://" in name or os.path.isabs(name)
        else os.path.join(os.getcwd(), name.removeprefix("./").lstrip("/"))
    )


def find_shards(paths: StrOrBytesPath | Iterable[StrOrBytesPath], index: str | None) -> list[str]:
    """Expands the patterns, in an order that is the same in every process."""
    if isinstance(paths, (str, bytes, os.PathLike)):
        paths = [paths]
    names = [os.fsdecode(path) for path in paths]
    shards = []
    for name in sorted(names) if isinstance(paths, Set) else names:
        matches = _paths.glob(name) if re.search(r"[*?[]", name) else [name]
        if not matches and _paths.exists(name):
            matches = [name]
        found = [path for path in map(whole_path, matches) if not (index and _is_of_index(path, index))]
        if not found:
            raise errors._from_library(errors.NOT_FOUND, f"{name}; no shard matches")
        shards += found
    if not shards:
        raise ValueError("a data set needs at least one shard")
    return shards


def _is_of_index(path: str, index: str) -> bool:
    """The index may lie among the shards, and so may the one that another rank is just writing."""
    folder, name = os.path.split(os.path.normpath(index))
    path = os.path.normpath(path)
    return path == os.path.join(folder, name) or (
        path.startswith(os.path.join(folder, f".{name}.")) and path.endswith(".tmp")
    )


def is_remote(path: str) -> bool:
    return "://" in path and not path.startswith(("file://", "ram://"))
