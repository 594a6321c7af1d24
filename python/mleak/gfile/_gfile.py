"""tf.io.gfile.GFile."""

from __future__ import annotations

import _thread
import codecs
import os
import sys

from mleak.gfile import _native, errors
from mleak.gfile._native import APPEND, CREATE, READ, REPLACE, WRITE, File
from mleak.gfile._text import EncodedReader, TextReader, encode
from mleak.gfile._text_errors import with_path

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable
    from typing import Any

    from _typeshed import ReadableBuffer, StrOrBytesPath, WriteableBuffer
    from typing_extensions import Self

# Whether each mode reads, and how it opens for writing.
_MODES = {
    "r": (True, 0),
    "w": (False, REPLACE),
    "a": (False, WRITE | CREATE | APPEND),
    "r+": (True, WRITE | CREATE),
    "w+": (True, REPLACE),
    "a+": (True, WRITE | CREATE | APPEND),
}
_NOT_PICKLED = ("_opening", "_handled", "_text")


class GFile(_native.Cursor):
    """A file that is opened at its first use, and again if it is used after `close`.

    Reading and writing each have a position of their own, and `seek` moves both. Sizes and offsets count
    bytes, also in text mode.
    """

    # `_ready` is `_reader` while no write stands between the two.
    _reader: File | None = None
    _text: TextReader  # on the last `_reader`, in text mode
    _writer: File | None = None
    _closed = False
    _has_written = False  # then the file must not be emptied again
    _empties_at_close = False  # mode w, while nothing has tried to write
    _handled: BaseException | None = None  # what the program was handling when it made the file
    _sought: int | None = None  # where the last seek went, if there was one since the file was opened
    _has_written_since_seek = False

    def __init__(
        self,
        name: StrOrBytesPath,
        mode: str = "r",
        encoding: str = "utf-8",
        *,
        max_line_bytes: int = _native.DEFAULT_LIMIT,
    ) -> None:
        self._name, self._mode, self._encoding, self._limit = name, mode, encoding, max_line_bytes
        self._is_binary = "b" in mode
        access = _MODES.get(mode.replace("b", ""))
        if access is None:
            raise self._error(
                errors.INVALID_ARGUMENT, "mode is not 'r' or 'w' or 'a' or 'r+' or 'w+' or 'a+'"
            )
        self._reads, self._write_flags = access
        self._opening = _thread.RLock()
        if self._write_flags == REPLACE:
            self._empties_at_close, self._handled = True, sys.exc_info()[1]

    def __init_subclass__(cls, **options: object) -> None:
        super().__init_subclass__(**options)
        if "readline" in vars(cls) and "__next__" not in vars(cls):
            cls.__next__ = GFile._next_by_readline  # type: ignore[method-assign, assignment]

    def _next_by_readline(self) -> Any:
        if line := self.readline():
            return line
        raise StopIteration

    def __reduce__(self) -> tuple[object, ...]:
        """One that is not open yet can be sent to a worker."""
        if self._reader or self._writer:
            raise TypeError(f"cannot pickle {self!r} while it is open")
        state = {name: value for name, value in vars(self).items() if name not in _NOT_PICKLED}
        return type(self), (self._name, self._mode), state

    def _error(self, code: int, reason: str) -> errors.OpError:
        return errors._from_library(code, f"{os.fsdecode(self._name)}; {reason}")

    def _open_reader(self) -> File:
        item = _native.LINES if self._is_binary else _native.TEXT_LINES
        reader = File(self._name, READ, item, _native.ONLY_OP_ERROR, self._limit)
        if not self._is_binary and codecs.lookup(self._encoding or "utf-8").name == "utf-8":
            self._text = TextReader(reader, self._name)
        elif not self._is_binary:
            self._text = self._items = EncodedReader(reader, self._name, self._encoding, self._limit)
        self._closed = False
        return reader

    def _prepare(self) -> File:
        """The reader, which then sees all that was written."""
        if not self._reads:
            raise self._error(errors.PERMISSION_DENIED, "File isn't open for reading")
        with self._opening:
            if self._write_flags == REPLACE and not self._has_written:
                self._open_writer()
            if self._writer:
                self._writer.flush(False)
            if self._reader:
                self._reader.flush(False)
            else:
                self._reader = self._open_reader()
            self._ready = self._reader
            return self._reader

    def _open_writer(self) -> File:
        if not self._write_flags:
            raise self._error(errors.PERMISSION_DENIED, "File isn't open for writing")
        with self._opening:
            if not self._writer:
                flags = self._write_flags
                if self._has_written and not flags & APPEND:
                    flags = WRITE | CREATE | (APPEND if self._sought is None else 0)
                self._empties_at_close, self._handled = False, None
                writer = File(self._name, flags | (READ if self._reads and not flags & APPEND else 0))
                if self._sought and not flags & APPEND:
                    writer.seek(self._sought)
                self._writer, self._has_written, self._closed = writer, True, False
            return self._writer

    @property
    def name(self) -> Any:
        return self._name

    @property
    def mode(self) -> str:
        return self._mode

    @property
    def closed(self) -> bool:
        return self._closed

    def readable(self) -> bool:
        return self._reads

    def writable(self) -> bool:
        return bool(self._write_flags)

    def seekable(self) -> bool:
        file = self._reader or self._writer
        return file.seekable() if file else True

    def size(self) -> int:
        """The size of the file in bytes, with all that was written to it."""
        file = self._writer or self._reader
        return file.size() if file else _native.stat(self._name).length

    def read(self, n: int | None = -1) -> Any:
        """Reads `n` bytes, or all that are left. In text mode, a last character is read whole."""
        reader = self._ready or self._prepare()
        if n is None:
            n = -1
        elif n < -1:
            raise self._error(errors.INVALID_ARGUMENT, f"cannot read a negative number of bytes: {n}")
        return reader.read(n) if self._is_binary else self._text.read(n)

    def readinto(self, buffer: WriteableBuffer) -> int:
        return (self._ready or self._prepare()).read_into(buffer)

    def readline(self, size: int | None = -1) -> Any:
        """The next line with its ending, which in text mode is LF for CRLF too. Empty at the end."""
        reader = self._ready or self._prepare()
        size = -1 if size is None else size
        return reader.read_line(size) if self._is_binary else self._text.read_line(size)

    def readlines(self) -> list[Any]:
        return list(self)

    def next(self) -> Any:
        return self.__next__()

    def write(self, file_content: str | ReadableBuffer) -> int:
        """Writes text or bytes, whatever the mode, and gives the number of characters or of bytes."""
        mark = b""
        try:
            if not isinstance(file_content, str):
                data = file_content
            elif self._encoding == "utf-8":
                data = file_content.encode()
            else:
                mark, data = encode(file_content, self._encoding)
        except UnicodeError as error:
            raise with_path(error, self._name) from None
        writer = self._writer
        if not writer:
            _native.check_buffer(data)  # before the file is emptied
            writer = self._open_writer()
        self._ready, self._has_written_since_seek = None, True
        if mark:
            self._write_mark(writer, mark)
        count = writer.write(data)
        return count if data is file_content else len(file_content)  # type: ignore[arg-type]

    def _write_mark(self, writer: File, mark: bytes) -> None:
        """Only at the start of the file."""
        with self._opening:
            if not (writer.size() if self._write_flags & APPEND and writer.seekable() else writer.tell()):
                writer.write(mark)

    def writelines(self, lines: Iterable[str | ReadableBuffer]) -> None:
        for line in lines:
            self.write(line)

    def truncate(self, size: int | None = None) -> int:
        """Sets the file's size, by default to the further of the two positions, and moves neither."""
        if size is not None and size.__index__() < 0:
            raise self._error(errors.INVALID_ARGUMENT, f"cannot truncate to the negative size {size}")
        writer = self._writer or self._open_writer()
        if size is None:
            # A seek does not move a writer that appends.
            written_to = (
                writer.tell() if self._sought is None or self._has_written_since_seek else self._sought
            )
            size = max(written_to, self._reader.tell() if self._reader else 0)
        size = writer.truncate(size)
        if self._ready:
            self._prepare()
        return size

    def tell(self) -> int:
        """The reading position; the writing one if the file only writes, or has written since a seek."""
        if not self._reads or (self._writer and self._sought is not None and not self._ready):
            return (self._writer or self._open_writer()).tell()
        return (self._reader or self._prepare()).tell()

    def seek(self, offset: int | None = None, whence: int = 0, position: int | None = None) -> int:
        """Moves to an offset from the start (0), the position (1) or the end (2), but not past the end."""
        target = position if offset is None else offset
        if target is None or (offset is not None and position is not None):
            raise TypeError("seek() takes either an offset or a position")
        position_before = self.tell()  # this also opens the file
        file = (self._ready or self._prepare()) if self._reads else (self._writer or self._open_writer())
        if whence not in (0, 1, 2):
            raise self._error(errors.INVALID_ARGUMENT, f"whence must be 0, 1 or 2, not {whence}")
        target += 0 if whence == 0 else position_before if whence == 1 else file.size()
        if target < 0:
            raise self._error(errors.INVALID_ARGUMENT, f"cannot seek to the negative offset {target}")
        if target > file.tell() and file.seekable() and target > (size := file.size()):
            if self._reads:
                file.seek(size)  # as TensorFlow does
            raise self._error(errors.OUT_OF_RANGE, f"cannot seek to {target}: reached end of file at {size}")
        file.seek(target)
        self._sought, self._has_written_since_seek = target, False
        if self._reads and self._writer and not self._write_flags & APPEND:
            self._writer.seek(target)
        return target

    def flush(self) -> None:
        if self._writer:
            self._writer.flush(False)

    def close(self) -> None:
        """Raises if anything that was written could not be stored."""
        try:
            # A close on the way out of a failure, as in `finally`, is no wish for an empty file.
            if self._empties_at_close and sys.exc_info()[1] in (None, self._handled):
                self._open_writer()
        finally:
            self._empties_at_close, self._handled = False, None
            reader, writer = self._reader, self._writer
            self._ready = self._reader = self._writer = self._sought = None
            self._closed = True
        if reader:
            reader.close()
        if writer:
            writer.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        if any(exception):
            self._empties_at_close = False
        self.close()

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._name!r}, {self._mode!r})"


class FastGFile(GFile):
    """Another name that TensorFlow 1 had for GFile."""
