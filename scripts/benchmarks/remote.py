"""Times s3:// beside boto3, in turns, against one MinIO on loopback. scripts/test installs both."""

from __future__ import annotations

import argparse
import contextlib
import importlib
import io
import os
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Callable

ROOT = Path(__file__).resolve().parents[2]
BUCKET = "benchmark"
MIB = 1 << 20
Work = Callable[[], object]


@contextlib.contextmanager
def running_minio(environment: Path) -> Iterator[Any]:
    """Goes on in that environment's Python, where mleak can be imported and every address is on loopback."""
    python, program = environment / "bin/python", Path(os.environ["MLEAK_TEST_CACHE"]) / "minio/bin/minio"
    if not python.exists() or not program.exists():
        sys.exit("MinIO or its clients are missing; run scripts/test once, with micromamba on PATH")
    if Path(sys.prefix) != environment:
        os.execv(python, [str(python), *sys.argv])
    os.environ["PYTHONPATH"] = f"{os.environ['MLEAK_PREFIX']}/lib/python"
    sys.path[:0] = [os.environ["PYTHONPATH"], str(ROOT / "tests/io/remote")]
    servers = importlib.import_module("minio_server")
    with tempfile.TemporaryDirectory() as folder:
        minio = servers.Minio(program, Path(folder))
        try:
            for name in [name for name in os.environ if servers.is_store_variable(name)]:
                del os.environ[name]
            os.environ.update(minio.variables)
            yield minio
        finally:
            minio.stop()


@contextlib.contextmanager
def running_store() -> Iterator[tuple[Any, Any]]:
    """Gives mleak.gfile and a boto3 client."""
    with running_minio(Path(os.environ["MLEAK_TEST_CACHE"]) / "tools") as minio:
        client = minio.client()
        importlib.import_module("minio_server").make_bucket(client, BUCKET, public=True)
        yield importlib.import_module("mleak.gfile"), client


def compare(title: str, ours: Work, theirs: list[Work], rounds: int, count: int = 1) -> None:
    """Prints medians. Where boto3 has several ways, each figure is that of its best."""
    cpu: list[list[float]] = [[] for _ in range(1 + len(theirs))]
    wall: list[list[float]] = [[] for _ in cpu]
    order = list(enumerate([ours, *theirs]))
    for _ in range(rounds):
        order.reverse()
        for index, work in order:
            cpu_before, wall_before = time.process_time(), time.perf_counter()
            work()
            cpu[index].append(time.process_time() - cpu_before)
            wall[index].append(time.perf_counter() - wall_before)
    cells = []
    for times in (cpu, wall):
        own, *others = (statistics.median(each) * 1000 / count for each in times)
        cells.append(f"{own:9.2f} {min(others):9.2f} {own / min(others):6.2f}")
    print(f"{title:28}", *cells, sep="  ", flush=True)


class Clients:
    def __init__(self, gfile: Any, boto: Any, rounds: int) -> None:
        self.gfile, self.boto, self.rounds = gfile, boto, rounds

    def write(self, key: str, data: bytes, piece: int) -> None:
        with self.gfile.GFile(f"s3://{BUCKET}/{key}", "wb") as file:
            for start in range(0, len(data), piece):
                file.write(memoryview(data)[start : start + piece])

    def read(self, key: str) -> Any:
        with self.gfile.GFile(f"s3://{BUCKET}/{key}", "rb") as file:
            return file.read()

    def body(self, key: str) -> Any:
        return self.boto.get_object(Bucket=BUCKET, Key=key)["Body"]

    def small(self, kib: int, count: int) -> None:
        data, keys = random.randbytes(kib << 10), [f"{kib}/{number}" for number in range(count)]

        def row(verb: str, ours: Callable[[str], object], theirs: Callable[[str], object]) -> None:
            works: list[Work] = [lambda: list(map(ours, keys)), lambda: list(map(theirs, keys))]
            compare(f"{verb} {kib} KiB", works[0], works[1:], self.rounds, count)

        row(
            "write",
            lambda key: self.write(key, data, len(data)),
            lambda key: self.boto.put_object(Bucket=BUCKET, Key=key, Body=data),
        )
        row("read", lambda key: len(self.read(key)), lambda key: len(self.body(key).read()))
        assert self.read(keys[-1]) == data

    def large(self, mib: int) -> None:
        data = random.randbytes(MIB) * mib
        uploads: list[Work] = [
            lambda: self.boto.put_object(Bucket=BUCKET, Key="large", Body=data),
            lambda: self.boto.upload_fileobj(io.BytesIO(data), BUCKET, "large"),
        ]
        compare(f"write {mib} MiB", lambda: self.write("large", data, len(data)), uploads, self.rounds)
        compare(f"write {mib} MiB by 1 MiB", lambda: self.write("large", data, MIB), uploads[1:], self.rounds)
        downloads: list[Work] = [
            lambda: self.body("large").read(),
            lambda: self.boto.download_fileobj(BUCKET, "large", io.BytesIO()),
        ]
        compare(f"read {mib} MiB", lambda: self.read("large"), downloads, self.rounds)
        compare(
            f"read {mib} MiB by 1 MiB",
            lambda: drain(self.gfile.GFile(f"s3://{BUCKET}/large", "rb")),
            [lambda: drain(self.body("large"))],
            self.rounds,
        )
        assert self.read("large") == data


def drain(file: Any) -> None:
    with contextlib.closing(file):
        while file.read(MIB):
            pass


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--objects", type=int, default=200, help="small objects in each round")
    parser.add_argument("--mib", type=int, default=256, help="size of the large object")
    options = parser.parse_args()
    with running_store() as (gfile, boto):
        print(f"boto3 {importlib.import_module('boto3').__version__}; ms for each object")
        print(f"{'':28}  {'client CPU':^26}  {'elapsed':^26}")
        print(f"{'':28}", *[f"{'mleak':>9} {'boto3':>9} {'ratio':>6}"] * 2, sep="  ")
        clients = Clients(gfile, boto, options.rounds)
        for kib in (4, 200):
            clients.small(kib, options.objects)
        clients.large(options.mib)


if __name__ == "__main__":
    main()
