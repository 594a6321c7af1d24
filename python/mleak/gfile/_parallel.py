"""Calls that each wait for a server, made side by side."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_THREADS = 16


def in_parallel(
    function: Callable[[Item], Result], items: Sequence[Item], remote: bool = True
) -> list[Result]:
    """Threads pay only for `remote` work. They end with the call, so that a fork finds none."""
    if not remote or len(items) < 2:
        return list(map(function, items))
    with ThreadPoolExecutor(_THREADS, "gfile") as pool:
        return list(pool.map(function, items))
