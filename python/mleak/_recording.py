"""What the shim is recording of this process."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path


def shim_is_loaded() -> bool:
    return hasattr(ctypes.CDLL(None), "mleak_mark_step")


def own_capture() -> Path | None:
    folder = os.environ.get("MLEAK_TREE", "").partition(":")[2]
    # An exec begins another capture, with a later time in its name.
    return max(Path(folder).glob(f"{os.getpid()}-*.mleak"), default=None) if folder else None


def is_root() -> bool:
    """Whether the run began with this process, and so holds nothing but it and its descendants."""
    return os.environ.get("MLEAK_TREE", "").partition("@")[0] == str(os.getpid())
