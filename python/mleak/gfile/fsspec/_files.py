"""The open files of GFileSystem."""

from __future__ import annotations

import io
import os
import sys
import warnings
from types import FrameType
from typing import TYPE_CHECKING, Any

from mleak.gfile import _native
from mleak.gfile._open import BinaryFile, _flags_of, confirm_readable

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer


def open_native(url: str, flags: int) -> _native.File:
    return _native.File(url, flags, _native.LINES, _native.ALSO_OS_ERROR)


def _is_failure(error: BaseException | None) -> bool:
    is_normal_end = isinstance(error, GeneratorExit) or (isinstance(error, SystemExit) and not error.code)
    return error is not None and not is_normal_end


def _is_ending_with_block(error: BaseException) -> bool:
    """Whether one of the callers is an `__exit__` that was given this error."""
    frame: FrameType | None = sys._getframe(1)
    while frame:
        for value in frame.f_locals.values() if frame.f_code.co_name == "__exit__" else ():
            if any(each is error for each in (value if type(value) is tuple else [value])):
                return True
        frame = frame.f_back
    return False


class _File(BinaryFile):
    """With the attributes that users of fsspec's files look for."""

    def __init__(self, fs: Any, path: str, mode: str, flags: int) -> None:
        self.fs, self.path, self.full_name = fs, path, fs._url(path)
        super().__init__(open_native(self.full_name, flags), self.full_name, mode, flags)

    @property
    def size(self) -> int:
        return self._file.size()

    def info(self) -> Any:
        return self.fs.info(self.path)

    details = property(info)


class Reader(_File):
    def __init__(self, fs: Any, path: str, position: int = 0) -> None:
        super().__init__(fs, path, "rb", _native.READ)
        if position:
            self.seek(position)
        confirm_readable(self._file, self.full_name)

    def __reduce__(self) -> Any:
        return Reader, (self.fs, self.path, self.tell())


class Writer(_File):
    """What it writes is stored by `close`, or in a transaction by `commit`. Until then the old file stays.

    The exception is a file on a disk that is appended to or updated outside a transaction.
    """

    def __init__(self, fs: Any, path: str, mode: str, autocommit: bool, on_store: bool) -> None:
        flags = _flags_of(mode)
        replaces = flags & _native.REPLACE == _native.REPLACE
        self._writes_in_place = autocommit and not replaces and not on_store
        needs_copy = not autocommit and not replaces and not on_store
        if needs_copy:
            flags = _native.REPLACE | flags & _native.READ
        super().__init__(fs, path, mode, flags | (_native.ATOMIC if replaces or needs_copy else 0))
        self.autocommit, self._process = autocommit, os.getpid()
        self._handled = sys.exc_info()[1]  # no failure of this write's
        self._is_closed = self._is_abandoned = False
        if needs_copy:
            self._copy_old_content()

    def _copy_old_content(self) -> None:
        try:
            if "r" in self.mode or self.fs.exists(self.path):
                self.fs.get_file(self.path, self)
            if "r" in self.mode:
                self.seek(0)
        except BaseException:
            self.discard()
            raise

    @property
    def closed(self) -> bool:
        return self._is_closed

    def write(self, data: ReadableBuffer, /) -> int:
        if self._is_closed:
            raise ValueError(f"{self.full_name}; I/O operation on closed file")
        return self._file.write(data)

    def flush(self, force: bool = False) -> None:
        # On a store, a flush would publish half of an append. fsspec flushes even after an exception.
        if self._writes_in_place:
            super().flush()

    def close(self) -> None:
        if self._is_closed:
            return
        # fsspec.open, pandas and pyarrow wrap the file, and close it as if all were well when their `with`
        # block fails. A close that the program itself calls while it handles an exception does store.
        error = sys.exc_info()[1]
        if error is not None and error is not self._handled and _is_failure(error):
            self._is_abandoned |= _is_ending_with_block(error)
        self._is_closed, self._handled = True, None
        if self._is_abandoned and not self._writes_in_place:
            self.discard()
        elif self.autocommit:
            self.commit()

    def commit(self) -> None:
        self._is_closed = True
        self._file.close()

    def discard(self) -> None:
        self._is_closed = True
        self._file.discard()

    def __exit__(self, kind: type[BaseException] | None, *details: Any) -> None:
        self._is_abandoned |= _is_failure(details[0])
        self.close()

    def _dealloc_warn(self, wrapper: object) -> None:
        """io's wrappers call this when they are dropped unclosed, just before they close what they wrap."""
        if self._is_closed or self._writes_in_place:
            return
        if self._process != os.getpid():
            self._is_closed = True  # it is still the parent's to finish
        elif sys.is_finalizing():  # perhaps because the job has failed
            self.discard()
            message = f"{self.full_name} was not replaced, since the file was still open at exit"
            warnings.warn(message, RuntimeWarning, stacklevel=2)

    def __del__(self) -> None:
        """Programs rely on this, as in `pickle.dump(state, fs.open(path, "wb"))`."""
        if hasattr(self, "_is_closed") and not self._writes_in_place:
            self._dealloc_warn(self)
            self.close()


class CompressingWriter(io.BufferedIOBase):
    """fsspec's compressors leave the file below them open, which would never store it."""

    def __init__(self, compressor: Any, writer: Writer) -> None:
        self._compressor, self._writer = compressor, writer
        self.name, self.mode = writer.name, writer.mode

    @property
    def closed(self) -> bool:
        return self._writer.closed

    def writable(self) -> bool:
        return True

    def write(self, data: ReadableBuffer, /) -> int:
        self._compressor.write(data)
        return memoryview(data).nbytes

    def flush(self) -> None:
        self._compressor.flush()

    def close(self) -> None:
        with self._writer:
            self._compressor.close()

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _dealloc_warn(self, wrapper: object) -> None:
        self._writer._dealloc_warn(wrapper)

    def __del__(self) -> None:
        self._dealloc_warn(self)
        if not self.closed:
            self.close()
