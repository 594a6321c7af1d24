"""bzip2 and xz through Python's own modules, as objects that stand in for a _native.File."""

from __future__ import annotations

import atexit
import importlib
import os
import sys
import threading
import warnings
import weakref
from typing import TYPE_CHECKING, Any

from mleak.gfile import _native, errors

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

_STEP = 64 << 10
# Twice what the highest preset needs. A file could otherwise ask for a dictionary of 4 GiB.
_XZ_MEMORY_LIMIT = 130 << 20


def failure(code: int, path: str, reason: str) -> errors.OpError:
    return errors._from_library(code, f"{path}; {reason}", kind=_native.ALSO_OS_ERROR)


def _bound(size: int) -> int:
    return size if size >= 0 else sys.maxsize


class Codec:
    """One of the two formats. Some builds of Python lack its module, so that is imported only when needed."""

    def __init__(self, name: str, path: str, level: int | None) -> None:
        self.name, self.path, self._level = name, path, level
        lowest = 1 if name == "bz2" else 0
        if level is not None and not lowest <= level.__index__() <= 9:
            raise failure(errors.INVALID_ARGUMENT, path, f"the level of {name} is {lowest} to 9, not {level}")

    def load(self) -> Any:
        return importlib.import_module("bz2" if self.name == "bz2" else "lzma")

    def compressor(self) -> Any:
        if self.name == "bz2":
            return self.load().BZ2Compressor(self._level or 9)
        return self.load().LZMACompressor(preset=self._level)

    def decompressor(self) -> Any:
        if self.name == "bz2":
            return self.load().BZ2Decompressor()
        return self.load().LZMADecompressor(self.load().FORMAT_XZ, _XZ_MEMORY_LIMIT)

    def fault(self) -> type[Exception]:
        return OSError if self.name == "bz2" else self.load().LZMAError


class _Coded:
    """The stored file answers whatever a direction leaves out, and so refuses the other direction."""

    def __init__(self, file: _native.File, codec: Codec) -> None:
        self._file, self._codec = file, codec
        self._position = 0
        self._lock = threading.RLock()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._file, name)

    def _unsupported(self, reason: str) -> errors.OpError:
        return failure(errors.UNIMPLEMENTED, self._codec.path, reason)

    def compression(self) -> str:
        return self._codec.name

    def tell(self) -> int:
        self._file.tell()  # raises once it is closed
        return self._position

    def read_at(self, size: int, offset: int) -> bytes:
        raise self._unsupported("a compressed file has no positional reads")

    def truncate(self, size: int) -> int:
        raise self._unsupported("this file cannot be truncated")


class Decoder(_Coded):
    """Reads all the streams of a file. A read that fails consumes nothing.

    BZ2File and LZMAFile would take a later stream that is corrupt for trailing garbage, and end silently.
    """

    def __init__(self, file: _native.File, codec: Codec, max_line_bytes: int) -> None:
        super().__init__(file, codec)
        self._limit = max_line_bytes
        self._reset()

    def _reset(self) -> None:
        self._decompressor: Any = None  # between streams
        self._unused = b""  # what followed the last stream
        self._held = bytearray()  # the content from the position on
        self._position, self._fault = 0, ""

    def _loss(self, kind: str, reason: str) -> errors.OpError:
        place = f"{self._codec.name} stream near offset {self._file.tell()} of the file"
        return failure(errors.DATA_LOSS, self._codec.path, f"{kind} {place}: {reason}")

    def _start_stream(self) -> bytes:
        """Gives its first bytes, after any padding, or nothing at the end."""
        while data := self._unused or self._file.read_some(_STEP):
            self._unused = b""
            if data := data.lstrip(b"\0"):
                self._decompressor = self._codec.decompressor()
                break
        return data

    def _advance(self) -> bool:
        """Decompresses a step, which may add nothing. False at the end."""
        data = b""
        if self._fault:
            raise self._loss("corrupted", self._fault)
        if not self._decompressor:
            if not (data := self._start_stream()):
                return False
        elif self._decompressor.needs_input and not (data := self._file.read_some(_STEP)):
            raise self._loss("truncated", "it was cut short, or never closed")
        try:
            self._held += self._decompressor.decompress(data, _STEP)
        except self._codec.fault() as error:
            self._fault = str(error)
            raise self._loss("corrupted", self._fault) from None
        if self._decompressor.eof:
            self._unused, self._decompressor = self._decompressor.unused_data, None
        return True

    def _fill(self, wanted: int) -> None:
        while len(self._held) < wanted and self._advance():
            pass

    def _take(self, most: int) -> bytes:
        data = bytes(memoryview(self._held)[:most])
        del self._held[:most]
        self._position += len(data)
        return data

    def peek(self, size: int) -> bytes:
        with self._lock:
            self._fill(min(size, _STEP))
            return bytes(self._held[:_STEP])

    def read(self, size: int) -> bytes:
        with self._lock:
            self._fill(_bound(size))
            return self._take(_bound(size))

    def read_some(self, size: int) -> bytes:
        with self._lock:
            self._fill(min(_bound(size), 1))
            return self._take(_bound(size))

    def read_into(self, buffer: WriteableBuffer) -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def read_line(self, most: int) -> bytes:
        bound, searched = min(_bound(most), self._limit + 1), 0
        with self._lock:
            while not (length := self._held.find(b"\n", searched, bound) + 1):
                length = searched = min(len(self._held), bound)
                if searched == bound or not self._advance():
                    break
            if length > self._limit:
                reason = (
                    f"the line at offset {self._position} is longer than the limit of {self._limit} bytes"
                )
                raise failure(errors.RESOURCE_EXHAUSTED, self._codec.path, reason)
            return self._take(length)

    def __next__(self) -> bytes:
        if line := self.read_line(-1):
            return line
        raise StopIteration

    def _skip_to(self, target: int) -> int:
        while self._position < target and self.read_some(target - self._position):
            pass
        return self._position

    def seek(self, offset: int, whence: int) -> int:
        with self._lock:
            if not self._file.seekable() or whence not in (os.SEEK_SET, os.SEEK_CUR, os.SEEK_END):
                return self._file.seek(offset, whence)  # raises
            origin = self._skip_to(sys.maxsize) if whence == os.SEEK_END else self._position if whence else 0
            if origin + offset < 0:
                reason = f"cannot seek by {offset} from offset {origin}"
                raise failure(errors.INVALID_ARGUMENT, self._codec.path, reason)
            if origin + offset < self._position:
                self._file.seek(0)
                self._reset()
            return self._skip_to(origin + offset)

    def close(self) -> None:
        with self._lock:
            self._reset()
            self._file.close()

    discard = close


class Encoder(_Coded):
    """Neither format can flush within a stream, so a flush ends one, and the next write starts another."""

    def __init__(self, file: _native.File, codec: Codec, is_atomic: bool) -> None:
        super().__init__(file, codec)
        self._is_atomic = is_atomic
        self._compressor: Any = None  # between streams
        self._user: int | None = os.getpid()  # the process that last wrote
        _encoders.add(self)

    def seekable(self) -> bool:
        return False

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        raise self._unsupported("cannot seek in a compressed file that is being written")

    def write(self, data: ReadableBuffer) -> int:
        size = memoryview(data).nbytes
        with self._lock:
            self._file.write(b"")  # raises once it is closed, or has failed
            self._user = os.getpid()
            if size:
                self._compress(data)
                self._position += size
        return size

    def _compress(self, data: ReadableBuffer) -> None:
        self._compressor = self._compressor or self._codec.compressor()
        self._file.write(self._compressor.compress(data))

    def _end_stream(self) -> None:
        compressor, self._compressor = self._compressor, None
        if compressor:
            self._file.write(compressor.flush())

    def flush(self, durable: bool) -> None:
        with self._lock:
            self._end_stream()
            self._file.flush(durable)

    def close(self) -> None:
        with self._lock:
            if self._file.closed:
                return
            try:
                if not self._file.tell():
                    self._compress(b"")  # to other programs, an empty file is a truncated one
                self._end_stream()
            except BaseException:
                self.discard()
                raise
            self._file.close()

    def discard(self) -> None:
        with self._lock:
            self._compressor = None
            self._file.discard()

    def detach(self) -> _native.File:
        """Gives up the stored file, to which it has written nothing."""
        self._user = None
        return self._file

    def is_kept_unclosed(self) -> bool:
        """As for a _native.File: unless it is half of a replacement, or a forked worker's copy."""
        return not self._is_atomic and self._user == os.getpid() and not self._file.closed

    def __del__(self) -> None:
        if self.is_kept_unclosed():
            self.close()


def wrap(file: _native.File, codec: Codec, flags: int, max_line_bytes: int) -> Any:
    """What a BinaryFile should use in place of the stored file."""
    if flags == _native.READ:
        return Decoder(file, codec, max_line_bytes)
    return Encoder(file, codec, bool(flags & _native.ATOMIC))


_encoders: weakref.WeakSet[Encoder] = weakref.WeakSet()


@atexit.register
def _flush_remaining() -> None:
    """Python never drops what a daemon thread holds. They stay open, since a later handler may write."""
    for encoder in list(_encoders):
        try:
            if encoder.is_kept_unclosed():
                encoder.flush(False)
        except errors.OpError as error:
            warnings.warn(str(error), RuntimeWarning, stacklevel=1)
