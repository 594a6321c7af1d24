"""Where each record of a set of shards is. docs/records.md has the file's format."""

from __future__ import annotations

import os
import struct
import warnings
from typing import TYPE_CHECKING, NamedTuple

from mleak.gfile import _native, _paths, errors
from mleak.gfile._native_example import crc32c
from mleak.gfile._parallel import in_parallel
from mleak.gfile._records import _COMPRESSIONS, RecordIterator, TFRecordOptions
from mleak.gfile._shards import is_remote

if TYPE_CHECKING:
    from mleak.gfile._records import Options

_MAGIC, _VERSION = b"MLEAKIDX", 1
_HEADER = struct.Struct("<8sII")  # magic, version, shards
_SHARD = struct.Struct("<QqIQI")  # stamp, records, length of the name
_ENTRY = struct.Struct("<QI")  # offset, CRC
_END = struct.Struct("<Q")
_ENTRY_AND_NEXT = struct.Struct("<QIQ")
_CHECKSUM = struct.Struct("<I")
_RECORD_HEADER, _RECORD_FRAME = 12, 16


class Stamp(NamedTuple):
    """What must stay the same for a shard's table to hold."""

    length: int
    mtime_nsec: int
    compression: int


class Table(NamedTuple):
    """One shard's part of an index. The entries stay packed, so that forked workers share their pages."""

    stamp: Stamp
    entries: bytes

    @property
    def records(self) -> int:
        return len(self.entries) // _ENTRY.size

    def offset(self, number: int) -> int:
        offset: int = _END.unpack_from(self.entries, number * _ENTRY.size)[0]
        return offset

    def read(self, file: _native.File, path: str, number: int) -> bytes:
        """One record of a plain shard, in one read."""
        start, _, end = _ENTRY_AND_NEXT.unpack_from(self.entries, number * _ENTRY.size)
        is_inside = start + _RECORD_FRAME <= end <= self.stamp.length
        record = file.read_at(end - start - _RECORD_FRAME, start + _RECORD_HEADER) if is_inside else None
        return self.confirm(record, path, number)

    def confirm(self, record: bytes | None, path: str, number: int) -> bytes:
        """Returns the record if it is the very one that was indexed, which also shows that it is intact."""
        start, crc, end = _ENTRY_AND_NEXT.unpack_from(self.entries, number * _ENTRY.size)
        if record is None or len(record) != end - start - _RECORD_FRAME or crc32c(record) != crc:
            raise errors._from_library(
                errors.DATA_LOSS,
                f"{path}; the record at offset {start} is not the one that was indexed, so the shard is "
                "damaged or has changed; make the data set again, and delete the index if that does not help",
            )
        return record


def _stamp_of(path: str, options: Options) -> Stamp:
    status = _paths.stat(path)
    compression = _COMPRESSIONS[TFRecordOptions.get_compression_type_string(options)]
    return Stamp(status.length, status.mtime_nsec, compression)


def _scan(path: str, stamp: Stamp, options: Options) -> Table:
    entries, offset = bytearray(), 0
    with RecordIterator(path, options) as records:
        for record in records:
            entries += _ENTRY.pack(offset, crc32c(record))
            offset += len(record) + _RECORD_FRAME
    if _stamp_of(path, options) != stamp:
        raise errors._from_library(errors.ABORTED, f"{path}; the shard changed while it was being indexed")
    entries += _END.pack(offset)
    return Table(stamp, bytes(entries))


def _parse(path: str, data: bytes) -> dict[bytes, Table]:
    """The tables by the shards' names. DataLossError means that the file is ours to replace."""

    position, end = _HEADER.size, len(data) - _CHECKSUM.size

    def damaged(reason: str) -> errors.OpError:
        return errors._from_library(errors.DATA_LOSS, f"{path}; the index is damaged: {reason}")

    def take(size: int) -> bytes:
        nonlocal position
        position += size
        if position > end:
            raise damaged("a shard's part runs past the end")
        return data[position - size : position]

    _check_magic(path, data)
    if end < position:
        raise damaged("it is cut short")
    _, version, shards = _HEADER.unpack_from(data)
    if crc32c(memoryview(data)[:end]) != _CHECKSUM.unpack_from(data, end)[0]:
        raise damaged("it fails its checksum")
    if version != _VERSION:
        raise errors._from_library(
            errors.UNIMPLEMENTED,
            f"{path}; the index has version {version}, and this mleak reads {_VERSION}; "
            "upgrade mleak, or name another file",
        )
    tables = {}
    for _ in range(shards):
        *stamp, records, name_size = _SHARD.unpack(take(_SHARD.size))
        name = take(name_size)
        table = tables[name] = Table(Stamp(*stamp), take(records * _ENTRY.size + _END.size))
        if table.offset(0) or (not table.stamp.compression and table.offset(records) != table.stamp.length):
            raise damaged("a shard's records do not add up to its length")
    if position != end:
        raise damaged("there is more after the last shard")
    return tables


def _check_magic(path: str, data: bytes) -> None:
    if not _MAGIC.startswith(data[: len(_MAGIC)]):
        raise errors._from_library(
            errors.FAILED_PRECONDITION,
            f"{path}; this is not an index of mleak's, and is left alone; name a file to be made",
        )


def _load(path: str) -> dict[bytes, Table]:
    try:
        file = _native.File(path, _native.READ)
        try:
            _check_magic(path, file.peek(len(_MAGIC)))  # before all of some huge file is read
            data = file.read(-1)
        finally:
            file.discard()
        return _parse(path, data) if data else {}
    except errors.NotFoundError:
        return {}
    except errors.DataLossError as error:
        warnings.warn(f"{error.message}; it is made anew", RuntimeWarning, stacklevel=2)
        return {}


def _save(path: str, tables: dict[bytes, Table]) -> None:
    parts = [_HEADER.pack(_MAGIC, _VERSION, len(tables))]
    for name, table in tables.items():
        parts += (_SHARD.pack(*table.stamp, table.records, len(name)), name, table.entries)
    data = b"".join(parts)
    try:
        if not is_remote(path):
            _paths.makedirs(os.path.dirname(path) + "/")
        file = _native.File(path, _native.REPLACE | _native.ATOMIC)
        file.write(data)
        file.write(_CHECKSUM.pack(crc32c(data)))
        file.close()
    except errors.OpError as error:
        advice = (
            "the index is not saved, so the shards will be read again next time; name another place for it"
        )
        warnings.warn(f"{error.message}; {advice}", RuntimeWarning, stacklevel=2)


def tables_of(shards: list[str], options: Options, index: str | None) -> list[Table]:
    """Reads only the shards that the index file lacks or that have changed, and brings it up to date."""
    # Names are relative, so that the index still holds where the folder is mounted elsewhere.
    folder = shards[0].rpartition("/")[0]
    while folder and not all(shard.startswith(folder + "/") for shard in shards):
        folder = folder.rpartition("/")[0]
    names = {shard: os.fsencode(shard.removeprefix(folder + "/")) for shard in shards}
    known = _load(index) if index else {}

    def table_of(shard: str) -> Table:
        stamp, table = _stamp_of(shard, options), known.get(names[shard])
        return table if table and table.stamp == stamp else _scan(shard, stamp, options)

    tables = dict(zip(names.values(), in_parallel(table_of, list(names), any(map(is_remote, shards)))))
    if index and any(table is not known.get(name) for name, table in tables.items()):
        _save(index, tables)
    return [tables[names[shard]] for shard in shards]
