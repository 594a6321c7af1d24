"""Data sets over TFRecord shards, for PyTorch's DataLoader or a plain loop. See docs/records.md."""

from __future__ import annotations

import bisect
import functools
import importlib
import importlib.util
import itertools
import multiprocessing.context
import multiprocessing.sharedctypes
import operator
import os
import random
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Literal

from mleak.gfile import _example, _index, _native, _shards, _splitting, errors
from mleak.gfile._parallel import in_parallel
from mleak.gfile._records import RecordIterator, TFRecordOptions
from mleak.gfile._splitting import Piece, Place

if TYPE_CHECKING:
    from _typeshed import StrOrBytesPath
    from typing_extensions import Self

    from mleak.gfile._example import Features
    from mleak.gfile._records import Options

__all__ = ["RecordDataset", "RecordStream"]


def _at_least_one(name: str, value: int) -> int:
    if operator.index(value) < 1:
        raise ValueError(f"{name} must be 1 or more, not {value}")
    return value


class _Records:
    """The shards, and what becomes of each record."""

    def __init__(
        self,
        paths: StrOrBytesPath | Iterable[StrOrBytesPath],
        features: Features,
        raw: bool,
        transform: Callable[[Any], Any] | None,
        compression: Options,
        index: StrOrBytesPath | None,
    ) -> None:
        if raw and features is not None:
            raise ValueError("raw records are not parsed, so leave out either raw or features")
        self._wanted, self._raw, self.transform = _example.described(features), raw, transform
        # A data set's shards are finished, so one that its writer never closed has lost records.
        has_options = hasattr(compression, "compression_type")
        self._options = compression if has_options else TFRecordOptions(compression, strict=True)
        self._index = None if index is None else _shards.whole_path(index)
        self.shards = _shards.find_shards(paths, self._index)

    def _item(self, record: bytes, shard: int, number: int) -> Any:
        try:
            item = record if self._raw else _example.parse_described(record, self._wanted)
        except errors.InvalidArgumentError as error:
            raise _example.invalid(f"{self.shards[shard]}; record {number}: {error.message}") from None
        return item if self.transform is None else self.transform(item)


def _open_shard(path: str, process: int) -> _native.File:
    """`process` keeps a forked worker from using its parent's files."""
    return _native.File(path, _native.READ | _native.RANDOM)


class RecordDataset(_Records):
    """Records by their number, across uncompressed shards. A sampler shuffles it and splits it among ranks.

    `paths` is a pattern, or a list of paths and patterns. An item is what gfile.parse_example gives for
    `features`, or with `raw` the record's bytes, after `transform`. `index` names a file, of any scheme, in
    which to keep the records' offsets; without one, every shard is read through here.
    """

    def __init__(
        self,
        paths: StrOrBytesPath | Iterable[StrOrBytesPath],
        features: Features = None,
        *,
        raw: bool = False,
        transform: Callable[[Any], Any] | None = None,
        compression: Options = None,
        index: StrOrBytesPath | None = None,
        max_open_files: int = 64,
    ) -> None:
        if kind := TFRecordOptions.get_compression_type_string(compression):
            raise ValueError(
                f"a {kind} shard can be read only from its start; use RecordStream, or write it uncompressed"
            )
        self._max_open_files = _at_least_one("max_open_files", max_open_files)
        super().__init__(paths, features, raw, transform, compression, index)
        self._tables = _index.tables_of(self.shards, self._options, self._index)
        self._firsts = [0, *itertools.accumulate(table.records for table in self._tables)]
        self._is_remote = any(map(_shards.is_remote, self.shards))
        self.close()

    def close(self) -> None:
        """Closes the shards that are open. Reading opens them again."""
        # A file closes once the cache and every thread have dropped it.
        self._open = functools.lru_cache(self._max_open_files)(_open_shard)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_open"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self.close()

    def __len__(self) -> int:
        return self._firsts[-1]

    def _read(self, position: int) -> tuple[bytes, int, int]:
        position, total = operator.index(position), self._firsts[-1]
        if not -total <= position < total:
            raise IndexError(f"there is no record {position} in a data set of {total}")
        position %= total
        shard = bisect.bisect_right(self._firsts, position) - 1
        path, number = self.shards[shard], position - self._firsts[shard]
        return self._tables[shard].read(self._open(path, os.getpid()), path, number), shard, number

    def __getitem__(self, position: int) -> Any:
        return self._item(*self._read(position))

    def __getitems__(self, positions: Sequence[int]) -> list[Any]:
        """DataLoader asks for a whole batch here, so remote records can be fetched side by side."""
        if type(self).__getitem__ is not RecordDataset.__getitem__:
            return [self[position] for position in positions]  # a subclass's own must not be bypassed
        return [self._item(*each) for each in in_parallel(self._read, positions, self._is_remote)]

    def __iter__(self) -> Iterator[Any]:
        # Python's own loop would take a transform's IndexError for the end.
        return (self[position] for position in range(len(self)))


class _Epoch:
    """A number in shared memory, since a DataLoader's persistent workers get their data set only once."""

    def __init__(self, value: int) -> None:
        self.shared, self._owner = multiprocessing.sharedctypes.RawValue("q", value), os.getpid()

    def set_to(self, value: int) -> _Epoch:
        if self._owner != os.getpid():
            return _Epoch(value)  # ranks that one process started must not set each other's
        self.shared.value = value
        return self

    def __reduce_ex__(self, protocol: Any) -> Any:
        if multiprocessing.context.get_spawning_popen() is None:
            return _Epoch, (self.shared.value,)
        return super().__reduce_ex__(protocol)


def _rank_in_process_group() -> Place | None:
    distributed = sys.modules.get("torch.distributed")
    if distributed and distributed.is_available() and distributed.is_initialized():
        return Place(distributed.get_rank(), distributed.get_world_size())
    return None


def _worker() -> Place:
    data = sys.modules.get("torch.utils.data")
    worker = data and data.get_worker_info()
    return Place(worker.id, worker.num_workers) if worker else Place()


class RecordStream(_Records):
    """Reads shards in order, compressed ones too. Each record goes to one worker of one rank.

    The first arguments are RecordDataset's. Ranks are dealt whole shards, and so get unequal counts. With
    `index`, the counts differ by one at most. With `balance` they are equal, as DistributedDataParallel
    needs: "drop" leaves out the remainder, and "pad" repeats records to fill it.

    `shuffle` mixes the order of the shards, reads `interleave` of them at a time, and passes the records
    through a buffer of `shuffle_buffer`. The order depends on `seed` and the epoch, which all ranks must
    share. `rank` and `world_size` default to those of torch.distributed.
    """

    def __new__(cls, *arguments: Any, **options: Any) -> Self:
        # DataLoader knows a stream by its class. Unpickling comes here too.
        if sys.modules.get("torch") or importlib.util.find_spec("torch"):
            iterable = importlib.import_module("torch.utils.data").IterableDataset
            iterable.register(RecordStream)
        return super().__new__(cls)

    def __init__(
        self,
        paths: StrOrBytesPath | Iterable[StrOrBytesPath],
        features: Features = None,
        *,
        raw: bool = False,
        transform: Callable[[Any], Any] | None = None,
        compression: Options = None,
        index: StrOrBytesPath | None = None,
        balance: Literal["drop", "pad"] | None = None,
        shuffle: bool = False,
        seed: int = 0,
        shuffle_buffer: int = 1024,
        interleave: int = 4,
        rank: int | None = None,
        world_size: int | None = None,
    ) -> None:
        if balance not in (None, "drop", "pad"):
            raise ValueError(f'balance must be None, "drop" or "pad", not {balance!r}')
        self._given_rank = self._inherited_rank = None
        if rank is not None or world_size is not None:
            if (
                rank is None
                or world_size is None
                or not 0 <= operator.index(rank) < operator.index(world_size)
            ):
                raise ValueError(
                    f"there is no rank {rank} in a world_size of {world_size}; give both or neither"
                )
            self._given_rank = Place(rank, world_size)
        self._balance, self._shuffle, self._seed = balance, shuffle, operator.index(seed)
        self._shuffle_buffer = _at_least_one("shuffle_buffer", shuffle_buffer)
        self._interleave = _at_least_one("interleave", interleave)
        self._epoch = _Epoch(0)
        super().__init__(paths, features, raw, transform, compression, index)
        is_counted = balance or self._index
        self._tables = _index.tables_of(self.shards, self._options, self._index) if is_counted else []

    def set_epoch(self, epoch: int) -> None:
        """Chooses the order of the next pass. Call it on every rank, before each pass."""
        self._epoch = self._epoch.set_to(operator.index(epoch))

    def count(self) -> int:
        """How many records this rank gets in an epoch. It needs `index` or `balance`."""
        if not self._tables:
            raise ValueError("the shards were not counted; give the stream an index or a balance")
        return len(self._positions(self._rank()))

    def __getstate__(self) -> dict[str, Any]:
        # A spawned worker is in no process group.
        return {**vars(self), "_inherited_rank": _rank_in_process_group() or self._inherited_rank}

    def _rank(self) -> Place:
        return self._given_rank or _rank_in_process_group() or self._inherited_rank or Place()

    def _positions(self, rank: Place) -> range:
        total = sum(table.records for table in self._tables)
        return _splitting.part_of(_splitting.balanced(total, rank.among, self._balance), rank)

    def _pieces(self, order: list[int], rank: Place, worker: Place) -> list[Piece]:
        """Ranks come first, so nothing is lost if they have different numbers of workers."""
        if self._tables:
            counts = [(shard, self._tables[shard].records) for shard in order]
            return _splitting.pieces_at(_splitting.part_of(self._positions(rank), worker), counts)
        return _splitting.split_by_shards(_splitting.split_by_shards(list(map(Piece, order)), rank), worker)

    def _read(self, piece: Piece) -> Iterator[tuple[bytes, int, int]]:
        path = self.shards[piece.shard]
        with RecordIterator(path, self._options) as records:
            if piece.stop is None:
                chosen = itertools.islice(records, piece.start, None, piece.step)
                yield from zip(
                    chosen, itertools.repeat(piece.shard), itertools.count(piece.start, piece.step)
                )
                return
            table = self._tables[piece.shard]
            records._file.seek(table.offset(piece.start))
            for number in range(piece.start, piece.stop):
                yield table.confirm(next(records, None), path, number), piece.shard, number

    def __iter__(self) -> Iterator[Any]:
        rank, worker, order = self._rank(), _worker(), list(range(len(self.shards)))
        seed = f"{self._seed} {self._epoch.shared.value}"
        if self._shuffle:
            random.Random(seed).shuffle(order)
        sources = map(self._read, self._pieces(order, rank, worker))
        records: Iterator[tuple[bytes, int, int]] = itertools.chain.from_iterable(sources)
        if self._shuffle:
            choose = random.Random(f"{seed} {rank.number} {worker.number}")
            mixed = _splitting.interleaved(sources, self._interleave)
            records = _splitting.shuffled(mixed, self._shuffle_buffer, choose)
        # In a generator, a transform's StopIteration cannot pass for the end.
        return (self._item(*record) for record in records)
