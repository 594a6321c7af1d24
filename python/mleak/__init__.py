"""Names the line that keeps growing in a long-running job."""

from __future__ import annotations

import functools
from collections.abc import Callable

__all__ = ["step"]


@functools.cache
def _step_mark() -> Callable[[], None] | None:
    import ctypes

    mark = getattr(ctypes.PyDLL(None), "mleak_mark_step", None)
    if mark is not None:
        mark.restype = None
    return mark


def step() -> None:
    """Marks the end of one repetition of the work. Does nothing unless the shim is loaded."""
    if (mark := _step_mark()) is not None:
        mark()
