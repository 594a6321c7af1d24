"""How each client does each job. Where it has several ordinary ways, all are timed and the best counts.

A way that reads returns how many bytes or names it got, which the benchmark checks.
"""

from __future__ import annotations

import asyncio
import contextlib
import fnmatch
import functools
import importlib
import os
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Callable, TypeVar

from remote import BUCKET, MIB

Ways = list[Callable[[], object]]
Item = TypeVar("Item")
LARGE_BUFFER = 32 * MIB  # gfile's largest read-ahead


@functools.cache
def pool_of(threads: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(threads)


def in_threads(count: int, work: Callable[[Item], int], items: Iterable[Item]) -> int:
    return sum(pool_of(count).map(work, items))


def drain(file: Any, piece: int) -> int:
    total = 0
    with contextlib.closing(file):
        while count := len(file.read(piece)):
            total += count
    return total


def count_matches(keys: Iterable[str], pattern: str) -> int:
    return len(fnmatch.filter(keys, pattern))


class Client:
    name: str

    def get(self, key: str) -> int:
        raise NotImplementedError

    def put(self, key: str, data: bytes) -> int:
        raise NotImplementedError

    def readers(self, piece: int) -> list[Callable[[str], int]]:
        """Each reads an object through, a piece at a time, without holding all of it."""
        raise NotImplementedError

    def get_in_turn(self, keys: Sequence[str]) -> Ways:
        return [lambda: sum(map(self.get, keys))]

    def get_large(self, key: str) -> Ways:
        return [lambda: self.get(key)]

    def get_into(self, key: str, memory: bytearray) -> Ways:
        """Fresh pages cost about as much as the transfer, so a client that can use old ones may."""
        return self.get_large(key)

    def get_together(self, keys: Sequence[str], threads: int) -> Ways:
        return [lambda: in_threads(threads, self.get, keys)]

    def put_in_turn(self, keys: Sequence[str], data: bytes) -> Ways:
        return [lambda: sum(self.put(key, data) for key in keys)]

    def read_through(self, keys: Sequence[str], piece: int) -> Ways:
        def way(read: Callable[[str], int]) -> Callable[[], int]:
            return lambda: sum(map(read, keys))

        return [way(read) for read in self.readers(piece)]


class Gfile(Client):
    name = "gfile"

    def __init__(self, endpoint: str) -> None:
        os.environ["AWS_ENDPOINT_URL"] = endpoint
        self.gfile, self.root = importlib.import_module("mleak.gfile"), f"s3://{BUCKET}/"

    def get(self, key: str) -> int:
        with self.gfile.GFile(self.root + key, "rb") as file:
            return len(file.read())

    def put(self, key: str, data: bytes) -> int:
        with self.gfile.GFile(self.root + key, "wb") as file:
            file.write(data)
        return len(data)

    def get_into(self, key: str, memory: bytearray) -> Ways:
        def read() -> object:
            with self.gfile.GFile(self.root + key, "rb") as file:
                return file.readinto(memory)

        return [read]

    def readers(self, piece: int) -> list[Callable[[str], int]]:
        return [lambda key: drain(self.gfile.GFile(self.root + key, "rb"), piece)]

    def ranges(self, key: str, starts: Sequence[int], size: int, threads: int) -> Ways:
        file = self.gfile.open(self.root + key, "rb")
        return [lambda: in_threads(threads, lambda start: len(file.pread(size, start)), starts)]

    def find(self, top: str) -> Ways:
        return [lambda: sum(len(files) for _, _, files in self.gfile.walk(self.root + top))]

    def sizes(self, top: str) -> Ways:
        return [lambda: sum(entry.length for entry in self.gfile.scandir(self.root + top))]

    def glob(self, top: str, pattern: str) -> Ways:
        return [lambda: len(self.gfile.glob(f"{self.root}{top}/{pattern}"))]

    def delete(self, top: str) -> Ways:
        return [lambda: self.gfile.rmtree(self.root + top)]


class Obstore(Client):
    name = "obstore"

    def __init__(self, endpoint: str) -> None:
        self.obstore = importlib.import_module("obstore")
        options = {"endpoint": endpoint, "region": "us-east-1", "client_options": {"allow_http": True}}
        self.store = importlib.import_module("obstore.store").S3Store(BUCKET, **options)

    def get(self, key: str) -> int:
        return len(self.store.get(key).bytes())

    def put(self, key: str, data: bytes) -> int:
        self.store.put(key, data)
        return len(data)

    def readers(self, piece: int) -> list[Callable[[str], int]]:
        return [
            lambda key: sum(map(len, self.store.get(key).stream(piece))),
            lambda key: drain(self.obstore.open_reader(self.store, key, buffer_size=LARGE_BUFFER), piece),
        ]

    def get_together(self, keys: Sequence[str], threads: int) -> Ways:
        async def get_all() -> int:
            room = asyncio.Semaphore(threads)

            async def get(key: str) -> int:
                async with room:
                    return len(await (await self.store.get_async(key)).bytes_async())

            return sum(await asyncio.gather(*map(get, keys)))

        return [*super().get_together(keys, threads), lambda: asyncio.run(get_all())]

    def ranges(self, key: str, starts: Sequence[int], size: int, threads: int) -> Ways:
        return [
            lambda: in_threads(
                threads, lambda at: len(self.store.get_range(key, start=at, length=size)), starts
            ),
            lambda: sum(map(len, self.store.get_ranges(key, starts=starts, lengths=[size] * len(starts)))),
        ]

    def keys(self, top: str) -> list[str]:
        return [each["path"] for each in self.store.list(top).collect()]

    def find(self, top: str) -> Ways:
        return [lambda: len(self.keys(top))]

    def sizes(self, top: str) -> Ways:
        return [lambda: sum(each["size"] for each in self.store.list(top).collect())]

    def glob(self, top: str, pattern: str) -> Ways:
        return [lambda: count_matches(self.keys(top), f"{top}/{pattern}")]

    def delete(self, top: str) -> Ways:
        return [lambda: self.store.delete(self.keys(top))]


class S3fs(Client):
    name = "s3fs"

    def __init__(self, endpoint: str) -> None:
        # Its cache of listings would answer later rounds without asking the store.
        self.fs = importlib.import_module("s3fs").S3FileSystem(
            endpoint_url=endpoint, use_listings_cache=False, config_kwargs={"max_pool_connections": 64}
        )

    def get(self, key: str) -> int:
        # With concurrency, it would first ask for the size.
        return len(self.fs.cat_file(f"{BUCKET}/{key}", max_concurrency=1))

    def put(self, key: str, data: bytes) -> int:
        self.fs.pipe_file(f"{BUCKET}/{key}", data)
        return len(data)

    def readers(self, piece: int) -> list[Callable[[str], int]]:
        return [lambda key: drain(self.fs.open(f"{BUCKET}/{key}"), piece)]

    def get_together(self, keys: Sequence[str], threads: int) -> Ways:
        paths = [f"{BUCKET}/{key}" for key in keys]
        return [lambda: sum(map(len, self.fs.cat(paths, batch_size=threads, max_concurrency=1).values()))]

    def get_large(self, key: str) -> Ways:
        return [*super().get_large(key), lambda: len(self.fs.cat_file(f"{BUCKET}/{key}"))]

    def ranges(self, key: str, starts: Sequence[int], size: int, threads: int) -> Ways:
        paths, ends = [f"{BUCKET}/{key}"] * len(starts), [start + size for start in starts]
        return [lambda: sum(map(len, self.fs.cat_ranges(paths, list(starts), ends, batch_size=threads)))]

    def find(self, top: str) -> Ways:
        return [lambda: len(self.fs.find(f"{BUCKET}/{top}"))]

    def sizes(self, top: str) -> Ways:
        return [lambda: sum(each["size"] for each in self.fs.ls(f"{BUCKET}/{top}", detail=True))]

    def glob(self, top: str, pattern: str) -> Ways:
        # Its own glob lists one directory after another.
        return [lambda: count_matches(self.fs.find(f"{BUCKET}/{top}"), f"{BUCKET}/{top}/{pattern}")]

    def delete(self, top: str) -> Ways:
        return [lambda: self.fs.rm(f"{BUCKET}/{top}", recursive=True)]


class Pyarrow(Client):
    name = "pyarrow"

    def __init__(self, endpoint: str) -> None:
        self.module = importlib.import_module("pyarrow.fs")
        self.fs = self.module.S3FileSystem(
            access_key=os.environ["AWS_ACCESS_KEY_ID"],
            secret_key=os.environ["AWS_SECRET_ACCESS_KEY"],
            endpoint_override=endpoint,
            region="us-east-1",
            allow_delayed_open=True,  # a small object then takes one request to write, not three
        )

    def get(self, key: str) -> int:
        with self.fs.open_input_file(f"{BUCKET}/{key}") as file:
            return len(file.read())

    def get_into(self, key: str, memory: bytearray) -> Ways:
        def read() -> object:
            with self.fs.open_input_file(f"{BUCKET}/{key}") as file:
                return file.readinto(memory)

        return [read]

    def put(self, key: str, data: bytes) -> int:
        with self.fs.open_output_stream(f"{BUCKET}/{key}") as file:
            file.write(data)
        return len(data)

    def readers(self, piece: int) -> list[Callable[[str], int]]:
        return [
            lambda key: drain(self.fs.open_input_stream(f"{BUCKET}/{key}", buffer_size=LARGE_BUFFER), piece)
        ]

    def ranges(self, key: str, starts: Sequence[int], size: int, threads: int) -> Ways:
        file = self.fs.open_input_file(f"{BUCKET}/{key}")
        return [lambda: in_threads(threads, lambda start: len(file.read_at(size, start)), starts)]

    def files(self, top: str) -> list[Any]:
        selector = self.module.FileSelector(f"{BUCKET}/{top}", recursive=True)
        return [each for each in self.fs.get_file_info(selector) if each.is_file]

    def find(self, top: str) -> Ways:
        return [lambda: len(self.files(top))]

    def sizes(self, top: str) -> Ways:
        return [lambda: sum(each.size for each in self.files(top))]

    def glob(self, top: str, pattern: str) -> Ways:
        return [lambda: count_matches([each.path for each in self.files(top)], f"{BUCKET}/{top}/{pattern}")]

    def delete(self, top: str) -> Ways:
        return [lambda: self.fs.delete_dir(f"{BUCKET}/{top}")]
