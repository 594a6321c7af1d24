"""Times gfile's data sets beside the tfrecord package, taking turns: CPU time, warm cache, medians.

It needs the `storage` environment that `scripts/test --frameworks` makes.
"""

from __future__ import annotations

import functools
import importlib
import random
import resource
import statistics
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import _beside
import _records

BYTES = {"tokens": 16 << 20, "table": 4 << 20, "floats": 16 << 20, "images": 104 << 20}
BATCH = 64


class Row(NamedTuple):
    label: str
    ours: Callable[[], Iterable[Any]]
    theirs: Callable[[], Iterable[Any]]


def fingerprint(item: Any) -> int:
    """The same for equal values, though tfrecord gives a single string bare and gfile in a list."""
    if isinstance(item, dict):
        return sum(fingerprint(value) * zlib.crc32(name.encode()) for name, value in item.items())
    if isinstance(item, (list, tuple)):
        return sum(map(fingerprint, item))
    if hasattr(item, "numpy"):  # a batch, whose rows may come in any order
        return sum(map(fingerprint, item.numpy()))
    return zlib.crc32(item)


def cpu_time() -> float:
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def time_of(items: Callable[[], Iterable[Any]]) -> float:
    start = cpu_time()
    for _ in items():
        pass
    return cpu_time() - start


def rows_of(kind: str, records: list[bytes], folder: str) -> Iterator[Row]:
    gfile, ours, theirs, reader, indexer, data = map(
        importlib.import_module,
        [
            *("mleak.gfile", "mleak.gfile.datasets"),
            *("tfrecord.torch.dataset", "tfrecord.reader", "tfrecord.tools.tfrecord2idx", "torch.utils.data"),
        ],
    )
    path, packed, our_index, their_index = (f"{folder}/{kind}{end}" for end in ("", ".gz", ".index", ".txt"))
    for name, compression in ((path, None), (packed, "GZIP")):
        with gfile.TFRecordWriter(name, compression) as writer:
            for record in records:
                writer.write(record)
    indexer.create_index(path, their_index)
    stream, their_stream = ours.RecordStream(path), theirs.TFRecordDataset(path, None)
    yield Row("stream", lambda: stream, lambda: their_stream)
    yield Row(
        "stream, GZIP",
        lambda: ours.RecordStream(packed, compression="GZIP"),
        lambda: theirs.TFRecordDataset(packed, None, compression_type="gzip"),
    )
    # tfrecord has no data set by index, so its best way to a shuffled epoch stands in.
    dataset = ours.RecordDataset(path, index=our_index)
    order = random.Random(1).sample(range(len(records)), len(records))
    their_shuffle = functools.partial(theirs.TFRecordDataset, path, their_index, shuffle_queue_size=1024)
    yield Row("shuffled stream", lambda: ours.RecordStream(path, shuffle=True), their_shuffle)
    yield Row("by index, at random", lambda: map(dataset.__getitem__, order), their_shuffle)
    yield Row("unparsed", lambda: ours.RecordStream(path, raw=True), lambda: reader.tfrecord_iterator(path))
    loader = functools.partial(data.DataLoader, batch_size=BATCH, num_workers=2)
    yield Row(
        "DataLoader, 2 workers",
        lambda: loader(ours.RecordStream(path, index=our_index)),
        lambda: loader(theirs.TFRecordDataset(path, their_index)),
    )


def compare(only: str, rounds: int) -> None:
    print(f"{'For each record':34} {'mleak':>12} {'tfrecord':>12} {'ratio':>8}")
    for kind, size in BYTES.items():
        records = _records.records_of(kind, size)
        with tempfile.TemporaryDirectory() as folder:
            for row in rows_of(kind, records, folder):
                label = f"{kind}: {row.label}"
                if only not in label:
                    continue
                if sum(map(fingerprint, row.ours())) != sum(map(fingerprint, row.theirs())):
                    sys.exit(f"{label}: the answers differ")
                pairs = [(time_of(row.ours), time_of(row.theirs)) for _ in range(rounds)]
                ours, theirs = (statistics.median(times) / len(records) * 1e6 for times in zip(*pairs))
                print(f"{label:34} {ours:9.2f} us {theirs:9.2f} us {theirs / ours:8.2f}", flush=True)


if __name__ == "__main__":
    _beside.run(compare, __doc__, "storage", rounds=3)
