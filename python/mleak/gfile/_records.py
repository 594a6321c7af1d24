"""TFRecord files."""

from __future__ import annotations

import _thread
import os

from mleak.gfile import _native, errors
from mleak.gfile._open import confirm_readable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import ClassVar, Union

    from _typeshed import ReadableBuffer, StrOrBytesPath
    from typing_extensions import Self

    Options = Union["TFRecordOptions", str, int, None]

_COMPRESSIONS = {"": _native.PLAIN, "ZLIB": _native.ZLIB, "GZIP": _native.GZIP, "ZSTD": _native.ZSTD}
_DEFLATE = 8
_WINDOW_BITS = 15  # the bits above these choose zlib's wrapper, which the compression type does here


class TFRecordCompressionType:
    """How a whole file of records is compressed. TensorFlow cannot read ZSTD."""

    NONE = 0
    ZLIB = 1
    GZIP = 2
    ZSTD = 3


class TFRecordOptions:
    """The options of TensorFlow's class, which are zlib's, and two for reading.

    A record longer than `max_record_bytes` is a DataLossError. So, with `strict`, is a compressed file whose
    writer flushed it but has not closed it.
    """

    compression_type_map: ClassVar[dict[int, str]] = {
        TFRecordCompressionType.NONE: "",
        TFRecordCompressionType.ZLIB: "ZLIB",
        TFRecordCompressionType.GZIP: "GZIP",
        TFRecordCompressionType.ZSTD: "ZSTD",
    }

    def __init__(
        self,
        compression_type: Options = None,
        flush_mode: int | None = None,
        input_buffer_size: int | None = None,
        output_buffer_size: int | None = None,
        window_bits: int | None = None,
        compression_level: int | None = None,
        compression_method: int | None = None,
        mem_level: int | None = None,
        compression_strategy: int | None = None,
        *,
        max_record_bytes: int = _native.DEFAULT_LIMIT,
        strict: bool = False,
    ) -> None:
        self.get_compression_type_string(compression_type)
        self.compression_type, self.flush_mode = compression_type, flush_mode
        self.input_buffer_size, self.output_buffer_size = input_buffer_size, output_buffer_size
        self.window_bits, self.mem_level = window_bits, mem_level
        self.compression_level, self.compression_method = compression_level, compression_method
        self.compression_strategy = compression_strategy
        self.max_record_bytes, self.strict = max_record_bytes, strict

    @classmethod
    def get_compression_type_string(cls, options: Options) -> str:
        """The name of the compression that options, a type or a name stand for; "" for none."""
        kind: object = options
        while hasattr(kind, "compression_type"):  # TensorFlow's own options serve too
            kind = kind.compression_type
        for number, name in cls.compression_type_map.items():
            if (kind or "") in (number, name):
                return name
        raise ValueError(f'Not a valid compression_type: "{kind}"; use None, "ZLIB", "GZIP" or "ZSTD"')


def _open_records(path: StrOrBytesPath, flags: int, options: Options) -> _native.File:
    def setting(name: str, default: int = _native.DEFAULT) -> int:
        value: int | None = getattr(options, name, None)
        return default if value is None else value

    compression = _COMPRESSIONS[TFRecordOptions.get_compression_type_string(options)]
    if compression and setting("compression_method", _DEFLATE) != _DEFLATE:
        raise errors._from_library(
            errors.INVALID_ARGUMENT, f"{os.fsdecode(path)}; compression_method must be 8"
        )
    window_bits = setting("window_bits")
    file = _native.File(
        path,
        flags,
        _native.RECORDS,
        limit=setting("max_record_bytes", _native.DEFAULT_LIMIT),
        strict=bool(setting("strict", False)),
        compression=compression,
        level=setting("compression_level"),
        window_bits=window_bits & _WINDOW_BITS if window_bits > 0 else window_bits,
        memory_level=setting("mem_level"),
        strategy=setting("compression_strategy"),
        flush_mode=setting("flush_mode"),
        buffer_size=setting("input_buffer_size", 0),
    )
    if flags == _native.READ:
        confirm_readable(file, path)
    return file


class _Closing:
    _file: _native.File

    def close(self) -> None:
        """Releases the file. A writer raises here, at the latest, if a record could not be stored."""
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


class TFRecordWriter(_Closing):
    """Writes records. With `atomic`, the path keeps its old content until the writer is closed well."""

    def __init__(self, path: StrOrBytesPath, options: Options = None, *, atomic: bool = False) -> None:
        self._is_atomic = atomic
        self._file = _open_records(path, _native.REPLACE | (_native.ATOMIC if atomic else 0), options)

    def write(self, record: str | ReadableBuffer) -> None:
        self._file.write_record(record.encode() if isinstance(record, str) else record)

    def flush(self) -> None:
        """Makes the records so far readable, compressed ones too."""
        self._file.flush(False)

    def __exit__(self, *exception: object) -> None:
        if self._is_atomic and exception[0]:
            self._file.discard()
        self.close()


class RecordIterator(_native.Cursor, _Closing):
    """Yields records as bytes. After the end, or a truncated record, it goes on once the file has grown."""

    def __init__(self, path: StrOrBytesPath, options: Options = None) -> None:
        self._path, self._options = path, options
        self._ready = self._file = _open_records(path, _native.READ, options)

    def reopen(self) -> None:
        """Goes on at the same offset in the file that is now at the path."""
        offset = self._file.tell()
        file = _open_records(self._path, _native.READ, self._options)
        file.seek(offset)
        self._file.close()
        self._ready = self._file = file


class RandomRecordReader(_Closing):
    """Reads records of an uncompressed file by their offsets."""

    def __init__(self, path: StrOrBytesPath, options: Options = None) -> None:
        self._file = _open_records(path, _native.READ | _native.RANDOM, options)
        self._file.size()  # an object store says only now whether the file is there
        self._lock = _thread.RLock()

    def read(self, offset: int) -> tuple[bytes, int]:
        """The record at the offset, and the offset of the next."""
        with self._lock:
            self._file.seek(offset)
            for record in self._file:
                return record, self._file.tell()
        raise IndexError(f"Out of range at reading offset {offset}")


def tf_record_iterator(path: StrOrBytesPath, options: Options = None) -> RecordIterator:
    """Iterates over the records of a file."""
    return RecordIterator(path, options)


def tf_record_random_reader(path: StrOrBytesPath, options: Options = None) -> RandomRecordReader:
    """Opens a file of records for reading by offset."""
    return RandomRecordReader(path, options)
