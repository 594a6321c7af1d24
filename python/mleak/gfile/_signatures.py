"""Telling a compressed stream by its first bytes."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, StrOrBytesPath

SIGNATURE_SIZE = 10

_SIGNATURES = {
    # A level, and then the mark of a block or of the end.
    "bz2": tuple(
        b"BZh%d%s" % (level, mark) for level in range(1, 10) for mark in (b"1AY&SY", b"\x17rE8P\x90")
    ),
    "gzip": (b"\x1f\x8b\x08",),
    "lz4": (b"\x04\x22\x4d\x18",),
    "lzma": (b"\x5d\x00\x00",),
    "xz": (b"\xfd7zXZ\x00",),
    "zlib": (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda"),
    "zstd": (b"\x28\xb5\x2f\xfd",),
}


def extend_start(start: bytes, data: ReadableBuffer) -> bytes:
    """Adds as much of `data` as a signature needs. A header may come in pieces, as that of `gzip` does."""
    view = memoryview(data)
    if not view.nbytes or not view.c_contiguous:
        return start
    return start + view.cast("B")[: SIGNATURE_SIZE - len(start)].tobytes()


def format_of(start: bytes) -> str | None:
    """The compression of the stream that starts so, if it has one."""
    if start.startswith(b"x^") and start[:SIGNATURE_SIZE].isascii():
        return None  # one of zlib's signatures is also a likely start for text
    return next((name for name, signatures in _SIGNATURES.items() if start.startswith(signatures)), None)


def warn(path: StrOrBytesPath, reason: str) -> None:
    """Blames the first caller outside gfile."""

    import warnings

    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(f"{os.fsdecode(path)}; {reason}", RuntimeWarning, stacklevel=level)
