"""gfile.open, which gives objects of the io module."""

from __future__ import annotations

import codecs
import io
import os
import sys

from mleak.gfile import _native, errors
from mleak.gfile._signatures import SIGNATURE_SIZE, extend_start, format_of, warn
from mleak.gfile._text_errors import with_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from _typeshed import ReadableBuffer, StrOrBytesPath, WriteableBuffer

_ACCESS = {
    "r": _native.READ,
    "w": _native.REPLACE,
    "a": _native.WRITE | _native.CREATE | _native.APPEND,
    "x": _native.REPLACE | _native.EXCLUSIVE,
}
_COMPRESSIONS = {
    "auto": _native.BY_SUFFIX,
    "none": _native.PLAIN,
    "gzip": _native.GZIP,
    "zlib": _native.ZLIB,
    "zstd": _native.ZSTD,
    "bz2": _native.PLAIN,
    "xz": _native.PLAIN,
}
_PYTHON_CODECS = ("bz2", "xz")  # which work on a plain file. Each name is its suffix too


def is_local(path: StrOrBytesPath) -> bool:
    scheme, found, _ = os.fsdecode(path).partition("://")
    return not found or scheme in ("", "file") or scheme not in _native.schemes()


def confirm_readable(file: _native.File, path: StrOrBytesPath) -> None:
    """An object store says that a file is missing only at the first read."""
    if not is_local(path):
        try:
            file.peek(1)
        except errors.DataLossError:
            pass  # it belongs to the first read, which meets it again
        except BaseException:
            file.discard()
            raise


class BinaryFile(io.BufferedIOBase):
    """What gfile.open gives in binary mode."""

    _start: bytes | None = None  # what was written so far, while it may prove to be compressed already

    def __init__(self, file: _native.File, name: StrOrBytesPath, mode: str, flags: int) -> None:
        self._file, self._flags = file, flags
        self.name, self.mode = name, mode

    @property
    def closed(self) -> bool:
        return self._file.closed

    def readable(self) -> bool:
        return bool(self._flags & _native.READ)

    def writable(self) -> bool:
        return bool(self._flags & _native.WRITE)

    def seekable(self) -> bool:
        return self._file.seekable()

    def read(self, size: int | None = -1, /) -> bytes:
        return self._file.read(-1 if size is None else size)

    def read1(self, size: int = -1, /) -> bytes:
        return self._file.read_some(size)

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        return self._file.read_into(buffer)

    def readline(self, size: int | None = -1, /) -> bytes:
        return self._file.read_line(-1 if size is None else size)

    def __next__(self) -> bytes:
        line: bytes = next(self._file)
        return line

    def peek(self, size: int = 0, /) -> bytes:
        return self._file.peek(max(size, 1))

    def pread(self, size: int, offset: int, /) -> bytes:
        """Reads at an offset, and leaves the position alone. Not for compressed files."""
        if self.writable():
            self.flush()
        return self._file.read_at(size, offset)

    def write(self, data: ReadableBuffer, /) -> int:
        count = self._file.write(data)
        if self._start is not None:
            self._check_start(extend_start(self._start, data))
        return count

    def _check_start(self, start: bytes) -> None:
        found = format_of(start)
        self._start = None if found or len(start) == SIGNATURE_SIZE else start
        if found and self._file.compression():
            warn(
                self.name,
                f"the data is already a {found} stream, and gfile.open compresses it again because of the "
                "file's suffix. Pass compression=None to gfile.open, or write uncompressed data, as tarfile "
                "does in mode 'w'",
            )

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        return self._file.seek(offset, whence)

    def tell(self) -> int:
        return self._file.tell()

    def truncate(self, size: int | None = None, /) -> int:
        return self._file.truncate(self.tell() if size is None else size)

    def flush(self) -> None:
        # Text files flush at every tell, which must not cost a reader its buffer.
        if self.writable() or self.closed:
            self._file.flush(False)

    def sync(self) -> None:
        """Flushes, and waits for the disk."""
        self._file.flush(True)

    def close(self) -> None:
        self._file.close()

    def discard(self) -> None:
        """Closes without writing what is left. With `atomic`, the path stays as it was."""
        self._file.discard()

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        if kind and self._flags & _native.ATOMIC:
            self.discard()
        self.close()

    def __del__(self) -> None:
        """The base class would close. The native file knows better when a dropped file should be kept."""

    def __reduce__(self) -> str:
        raise TypeError(f"cannot pickle {self!r}")

    def __repr__(self) -> str:
        return f"<mleak.gfile.BinaryFile name={self.name!r} mode={self.mode!r}>"


class TextFile(io.TextIOWrapper):
    """What gfile.open gives in text mode. It holds back nothing, so its BinaryFile decides what is kept."""

    buffer: Any
    mode: str

    def read(self, size: int | None = -1, /) -> str:
        try:
            return io.TextIOWrapper.read(self, size)
        except UnicodeError as error:
            raise with_path(error, self.name) from None

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        try:
            return io.TextIOWrapper.readline(self, size)
        except UnicodeError as error:
            raise with_path(error, self.name) from None

    def write(self, text: str, /) -> int:
        try:
            return io.TextIOWrapper.write(self, text)
        except UnicodeError as error:
            raise with_path(error, self.name) from None

    def sync(self) -> None:
        self.buffer.sync()

    def discard(self) -> None:
        self.buffer.discard()

    def close(self) -> None:
        # The base class would flush first, which leaves a needless mark in a compressed stream.
        self.buffer.close()

    def __exit__(self, kind: type[BaseException] | None, *details: object) -> None:
        self.buffer.__exit__(kind, *details)

    def __del__(self) -> None:
        """As for BinaryFile."""


def _flags_of(mode: str) -> int:
    letters = set(mode)
    access = letters & set(_ACCESS)
    if len(access) != 1 or len(letters) != len(mode) or letters - access - set("+bt") or letters >= set("bt"):
        raise ValueError(f"invalid mode: {mode!r}")
    return _ACCESS[access.pop()] | (_native.READ | _native.WRITE if "+" in mode else 0)


def _encoding_by_mark(file: _native.File) -> str:
    try:
        start = file.peek(len(codecs.BOM_UTF32)) if file.seekable() else b""  # a pipe would make it wait
    except errors.DataLossError:
        start = b""
    if start.startswith((codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)):
        return "utf-32"
    return "utf-16" if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig"


def _start_stream(file: _native.File, encoding: str) -> str:
    """Writes the byte order mark if the file is empty, and gives the encoding for what follows it.

    Where it cannot seek, io.TextIOWrapper leaves out the mark of UTF-16, and repeats that of UTF-8.
    """
    mark = "".encode(encoding)
    if not mark:
        return encoding
    if not file.size():
        file.write(mark)
    return "utf-8" if mark == codecs.BOM_UTF8 else f"{codecs.lookup(encoding).name}-{sys.byteorder[0]}e"


def _open_stored(path: StrOrBytesPath, flags: int, limit: int, kind: int, level: int | None) -> _native.File:
    level = _native.DEFAULT if level is None else level
    file = _native.File(path, flags, _native.LINES, _native.ALSO_OS_ERROR, limit, kind, level)
    if flags == _native.READ:
        confirm_readable(file, path)
    return file


def _open_content(path: StrOrBytesPath, flags: int, limit: int, compression: str, level: int | None) -> Any:
    """A _native.File, or something with its methods."""
    name = os.fsdecode(path)
    _, dot, suffix = name.lower().rpartition(".")
    chosen = suffix if compression == "auto" and dot else compression
    if chosen not in _PYTHON_CODECS:
        return _open_stored(path, flags, limit, _COMPRESSIONS[compression], level)
    from mleak.gfile import _by_suffix, _python_codecs

    if compression != "auto" and flags & _native.READ and flags & _native.WRITE:
        reason = "a compressed file is open for reading or for writing, not both"
        raise _python_codecs.failure(errors.INVALID_ARGUMENT, name, reason)
    codec = _python_codecs.Codec(chosen, name, level)
    if flags & _native.REPLACE == _native.REPLACE:
        codec.load()  # raises before the file is emptied
    wrap = _by_suffix.wrap if compression == "auto" else _python_codecs.wrap
    return wrap(_open_stored(path, flags, limit, _native.PLAIN, None), codec, flags, limit)


def open(
    path: StrOrBytesPath,
    mode: str = "r",
    compression: str | None = "auto",
    *,
    atomic: bool = False,
    level: int | None = None,
    encoding: str | None = None,
    errors: str | None = None,
    newline: str | None = None,
    max_line_bytes: int = _native.DEFAULT_LIMIT,
) -> Any:
    """Opens a file of any scheme as the built-in `open` would, giving a BinaryFile or a TextFile.

    `compression` is "auto" (by the suffix), "gzip", "zlib", "zstd", "bz2", "xz" or None, and `level` is its
    level. With `atomic`, the path keeps its old content until the file is closed well; an exception in a
    `with` block keeps it for good. Text is UTF-8 unless `encoding`, or a byte order mark, says otherwise.
    """
    flags = _flags_of(mode) | (_native.ATOMIC if atomic else 0)
    kind = str(compression or "none").lower()
    if kind not in _COMPRESSIONS:
        raise ValueError(
            f"compression must be None or one of {', '.join(_COMPRESSIONS)}, not {compression!r}"
        )
    if "b" in mode and (encoding, errors, newline) != (None, None, None):
        raise ValueError("binary mode takes no encoding, errors or newline")
    if encoding or newline:
        probe = io.TextIOWrapper(io.BytesIO(), encoding, errors, newline)  # raises before the file is emptied
        encoding = encoding and probe.encoding  # "locale" is no codec's name
    file = _open_content(path, flags, max_line_bytes, kind, level)
    binary = BinaryFile(file, os.fspath(path), mode if "b" in mode else mode.replace("t", "") + "b", flags)
    if "b" in mode:
        if kind == "auto" and flags & _native.WRITE:
            binary._start = b""
        return binary
    if encoding and flags & _native.WRITE and not file.seekable():
        encoding = _start_stream(file, encoding)
    encoding = encoding or (_encoding_by_mark(file) if flags == _native.READ else "utf-8")
    text = TextFile(binary, encoding, errors, newline, write_through=True)
    text.mode = mode
    return text
