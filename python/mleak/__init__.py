"""Names the line that keeps growing in a long-running job."""

from __future__ import annotations

# This file imports nothing at first, so that `from mleak import gfile` costs a worker next to no time.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

__all__ = ["step"]

_mark: Callable[[], None] | None = None


def _find_mark() -> Callable[[], None]:
    import ctypes

    mark = getattr(ctypes.PyDLL(None), "mleak_mark_step", None)
    if mark is None:
        return lambda: None
    mark.restype = None
    found: Callable[[], None] = mark
    return found


def step() -> None:
    """Marks the end of one repetition of the work. Does nothing unless the shim is loaded."""
    global _mark
    _mark = _mark or _find_mark()
    _mark()


def load_ipython_extension(shell: Any) -> None:
    """Adds %mleak. IPython calls this on `%load_ext mleak`."""
    from mleak.notebook._magic import show_report

    shell.register_magic_function(show_report, "line", "mleak")


def __getattr__(name: str) -> object:
    if name not in ("gfile", "allocator"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    __import__(f"{__name__}.{name}")
    return globals()[name]
