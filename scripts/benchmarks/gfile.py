"""Times mleak.gfile beside TensorFlow's, taking turns in one process: CPU time, warm cache, medians.

It needs the TensorFlow environment that `scripts/test --frameworks` makes.
"""

from __future__ import annotations

import functools
import importlib
import logging
import os
import random
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import types
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import _beside
import _records

UNITS = {"ns": 1e9, "us": 1e6, "ms": 1e3}
REPEATS = 20_000


class Row(NamedTuple):
    label: str
    work: Callable[[Any], object]  # given a module; both must return the same
    items: int
    unit: str
    written: Path | None = None  # a file whose sizes are compared


def read_whole(path: str, times: int, gfile: Any) -> int:
    total = 0
    for _ in range(times):
        with gfile.GFile(path, "rb") as file:
            total += len(file.read())
    return total


def count_lines(path: str, mode: str, gfile: Any) -> int:
    with gfile.GFile(path, mode) as file:
        return sum(1 for _ in file)


def write_records(path: Path, kind: str, records: list[bytes], gfile: Any) -> None:
    path.unlink(missing_ok=True)
    with gfile.TFRecordWriter(str(path), kind) as writer:
        for record in records:
            writer.write(record)


def read_records(path: Path, kind: str, gfile: Any) -> int:
    return sum(map(len, gfile.tf_record_iterator(str(path), kind)))


def file_rows(folder: Path) -> Iterator[Row]:
    path = str(folder / "file")
    for name, size, times in (
        ("4 KiB", 4 << 10, 5000),
        ("200 KiB", 200 << 10, 2000),
        ("256 MiB", 256 << 20, 1),
    ):
        Path(path).write_bytes(os.urandom(min(size, 1 << 20)) * max(1, size >> 20))
        work = functools.partial(read_whole, path, times)
        yield Row(f"open, read and close {name}", work, times, "us" if times > 1 else "ms")
    Path(path).write_bytes(b"".join(b"%079d\n" % number for number in range(200_000)))
    for name, mode in (("text", "r"), ("binary", "rb")):
        yield Row(f"line of 80 bytes, {name}", functools.partial(count_lines, path, mode), 200_000, "ns")
    yield Row("stat", lambda gfile: sum(gfile.stat(path).length for _ in range(REPEATS)), REPEATS, "us")
    yield Row("exists", lambda gfile: sum(gfile.exists(path) for _ in range(REPEATS)), REPEATS, "us")
    yield Row(
        "exists, missing", lambda gfile: sum(gfile.exists(path + "x") for _ in range(REPEATS)), REPEATS, "us"
    )


def tree_rows(folder: Path) -> Iterator[Row]:
    for outer in range(100):
        (folder / f"tree/d{outer}").mkdir(parents=True)
        for inner in range(200):
            (folder / f"tree/d{outer}/f{inner}.txt").touch()
    yield Row("glob of 20,000 files", lambda gfile: len(gfile.glob(f"{folder}/tree/*/*.txt")), 1, "ms")
    yield Row(
        "walk of 20,000 files",
        lambda gfile: sum(len(level[2]) for level in gfile.walk(f"{folder}/tree")),
        1,
        "ms",
    )


def write_and_read(name: str, path: Path, kind: str, records: list[bytes], theirs: Any) -> Iterator[Row]:
    write = functools.partial(write_records, path, kind, records)
    yield Row(f"record write {name}", write, len(records), "us", path if kind else None)
    write(theirs)  # so that neither reads a file of our making
    yield Row(f"record read {name}", functools.partial(read_records, path, kind), len(records), "us")


def record_rows(folder: Path, theirs: Any) -> Iterator[Row]:
    choose = random.Random(1)
    words = [b"%x " % choose.getrandbits(24) for _ in range(4000)]
    text = b"".join(choose.choices(words, k=1_300_000))[: 8 << 20]
    path = folder / "records"
    for kind in ("", "GZIP"):
        for size in (1 << 10, 100 << 10):
            records = [text[at : at + size] for at in range(0, len(text) - size + 1, size)] * (
                1 if kind else 8
            )
            yield from write_and_read(f"{size >> 10} KiB, {kind or 'plain'}", path, kind, records, theirs)
    for content in _records.KINDS:
        records = _records.records_of(content, 8 << 20)
        yield from write_and_read(f"{content}, GZIP", path, "GZIP", records, theirs)


def start_and_import(name: str) -> float:
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run([sys.executable, "-c", f"import {name}"], check=True, stderr=subprocess.DEVNULL, cwd="/")
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def time_of(row: Row, module: Any) -> float:
    start = time.process_time()
    row.work(module)
    return (time.process_time() - start) / row.items


def compare_sizes(row: Row, ours: Any, theirs: Any) -> str:
    if not row.written:
        return ""
    sizes = []
    for module in (ours, theirs):
        row.work(module)
        sizes.append(row.written.stat().st_size)
    return f"  size {sizes[0] / sizes[1] - 1:+.1%}"


def show(label: str, pairs: list[tuple[float, float]], unit: str, note: str = "") -> None:
    ours, theirs = (statistics.median(times) * UNITS[unit] for times in zip(*pairs))
    print(f"{label:32} {ours:9.2f} {unit} {theirs:9.2f} {unit} {theirs / ours:8.2f}{note}", flush=True)


def compare(only: str, rounds: int) -> None:
    ours, tf = importlib.import_module("mleak.gfile"), importlib.import_module("tensorflow")
    logging.getLogger("tensorflow").setLevel(logging.CRITICAL)
    theirs = types.SimpleNamespace(**vars(tf.io.gfile))
    theirs.TFRecordWriter, theirs.tf_record_iterator = (
        tf.io.TFRecordWriter,
        tf.compat.v1.io.tf_record_iterator,
    )
    print(f"{'':32} {'mleak':>12} {'TF ' + tf.__version__:>12} {'ratio':>8}")
    if only in "start and import":
        show(
            "start and import",
            [(start_and_import("mleak.gfile"), start_and_import("tensorflow")) for _ in range(3)],
            "ms",
        )
    with tempfile.TemporaryDirectory() as name:
        for rows in (file_rows(Path(name)), tree_rows(Path(name)), record_rows(Path(name), theirs)):
            for row in (row for row in rows if only in row.label):
                if row.work(ours) != row.work(theirs):
                    sys.exit(f"{row.label}: the answers differ")
                pairs = [(time_of(row, ours), time_of(row, theirs)) for _ in range(rounds)]
                show(row.label, pairs, row.unit, compare_sizes(row, ours, theirs))


if __name__ == "__main__":
    _beside.run(compare, __doc__, "tf2", rounds=5)
