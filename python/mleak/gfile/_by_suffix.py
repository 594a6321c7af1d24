"""Files whose suffix, and not the caller, asks for bzip2 or xz.

Earlier releases of gfile.open left these names alone. So there are plain files under them, and programs that
put `bz2`, `lzma` or `tarfile` around the file themselves. Both get the bytes as they are stored.
"""

from __future__ import annotations

import sys
import threading
from typing import TYPE_CHECKING, Any

from mleak.gfile import _native
from mleak.gfile._python_codecs import Codec, Decoder, Encoder
from mleak.gfile._signatures import SIGNATURE_SIZE, extend_start, format_of, warn

if TYPE_CHECKING:
    from types import FrameType

    from _typeshed import ReadableBuffer


def _caller_has_codec() -> bool:
    """Whether this call comes through one of those modules. A reader gives no other sign of it."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        module = frame.f_globals.get("__name__")
        if module in ("bz2", "lzma"):
            return True
        # In modes such as "r|xz", tarfile runs the codec itself.
        if module == "tarfile" and getattr(frame.f_locals.get("self"), "comptype", None) in ("bz2", "xz"):
            return True
        frame = frame.f_back
    return False


class Reader:
    """Decompresses if the file is a stream of its format, and the caller does not.

    That is settled by a read at the start of the file, where a program that tries several formats returns.
    """

    def __init__(self, file: _native.File, codec: Codec, max_line_bytes: int) -> None:
        self._file, self._format = file, codec.name
        self._source: Any = Decoder(file, codec, max_line_bytes)
        self._is_at_start = True
        self._lock = threading.RLock()

    def _choose(self, moves: bool = True) -> Any:
        if self._is_at_start:
            with self._lock:
                if self._is_at_start and self._source is not self._file and self._wants_stored_bytes():
                    if self._file.tell():
                        self._file.seek(0)
                    self._source = self._file
                self._is_at_start &= not moves
        return self._source

    def _wants_stored_bytes(self) -> bool:
        if _caller_has_codec():
            return True
        start = b"" if self._file.tell() else self._file.peek(SIGNATURE_SIZE)
        return bool(start) and format_of(start) != self._format  # an empty file may yet get a stream

    def __getattr__(self, name: str) -> Any:
        return getattr(self._choose() if name.startswith("read") else self._source, name)

    def __next__(self) -> Any:
        return next(self._choose())

    def peek(self, size: int) -> Any:
        return self._choose(moves=False).peek(size)

    def seek(self, offset: int, whence: int) -> int:
        position: int = self._choose(moves=False).seek(offset, whence)
        self._is_at_start = not position
        return position


class Writer:
    """Compresses, unless the first write shows that the caller does."""

    def __init__(self, file: _native.File, codec: Codec, is_atomic: bool) -> None:
        self._file, self._codec = file, codec
        self._target: Any = Encoder(file, codec, is_atomic)
        self._is_at_start = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._target, name)

    def _choose(self, start: bytes) -> None:
        if _caller_has_codec():
            self._target = self._target.detach()
        elif format_of(start) == self._codec.name:
            warn(
                self._codec.path,
                f"the data is already a {self._codec.name} stream, so it is stored as it is, but "
                "gfile.open will decompress it on reading. To get these bytes back, pass compression=None "
                "when you write and when you read",
            )
            self._target = self._target.detach()
        self._is_at_start = not start and self._target is not self._file

    def write(self, data: ReadableBuffer) -> Any:
        if self._is_at_start:
            self._choose(extend_start(b"", data))
        return self._target.write(data)


def _holds_plain_data(file: _native.File, codec: Codec) -> bool:
    if not file.size():
        return False
    reader = _native.File(codec.path, _native.READ, _native.LINES, _native.ALSO_OS_ERROR)
    try:
        return format_of(reader.peek(SIGNATURE_SIZE)) != codec.name
    finally:
        reader.close()


def wrap(file: _native.File, codec: Codec, flags: int, max_line_bytes: int) -> Any:
    """What a BinaryFile should use in place of the stored file."""
    if flags == _native.READ:
        return Reader(file, codec, max_line_bytes)
    if flags & _native.READ:
        warn(
            codec.path,
            f"a file that is open for both reading and writing cannot use {codec.name}, so its bytes are "
            "left as they are. Drop the '+' from the mode, or pass compression=None",
        )
        return file
    if flags & _native.APPEND and _holds_plain_data(file, codec):
        return file
    return Writer(file, codec, bool(flags & _native.ATOMIC))
