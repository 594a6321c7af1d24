"""Times s3:// beside obstore, s3fs and pyarrow on one MinIO on loopback, direct and with a delay added."""

from __future__ import annotations

import argparse
import functools
import importlib.metadata
import random
import re
import statistics
import time
from collections.abc import Sequence
from typing import Any, Callable, NamedTuple

from _launch import named_environment
from _relay import Relay
from _store_clients import Gfile, Obstore, Pyarrow, S3fs, Ways, in_threads
from remote import BUCKET, MIB, running_minio

SMALL = 4 << 10
PEERS = (Obstore, S3fs, Pyarrow)
ALLOWED = 1.1
CONTENDS = 1.3


class Row(NamedTuple):
    title: str
    ways: Callable[[Any], Ways]
    objects: dict[str, int]  # the keys that it needs, and their sizes
    result: int | None = None  # what each way must return; without one, it must remove the objects


def make_rows(mib: int) -> list[Row]:
    def objects(count: int, name: Callable[[int], str], size: int = SMALL) -> dict[str, int]:
        return {name(number): size for number in range(count)}

    small = objects(500, lambda number: f"small/{number // 100}/{number}")
    few, new = list(small)[:100], [f"new/{number}" for number in range(30)]
    large, size = {"large": mib * MIB}, mib * MIB
    shards = objects(16, lambda number: f"shards/{number}", 8 * MIB)
    tree = objects(
        500, lambda number: f"tree/{number % 100}/{number // 100}.{'bin' if number % 3 else 'txt'}", 1
    )
    crowded = objects(4000, lambda number: f"crowded/{number % 10}/{number // 10}.bin", 0)
    doomed = objects(100, lambda number: f"doomed/{number}")
    starts, span = range(MIB // 2, size, size // 64), 64 << 10
    return [
        Row("Get 100 of 4 KiB, in turn", lambda c: c.get_in_turn(few), small, 100 * SMALL),
        Row("Get 500 of 4 KiB, 32 at once", lambda c: c.get_together(list(small), 32), small, 500 * SMALL),
        Row(f"Get {mib} MiB", lambda c: c.get_large("large"), large, size),
        Row(f"Get {mib} MiB into used memory", lambda c: c.get_into("large", bytearray(size)), large, size),
        Row(f"Read {mib} MiB, 1 MiB at a time", lambda c: c.read_through(["large"], MIB), large, size),
        Row(
            "Read 16 shards of 8 MiB, 64 KiB at a time",
            lambda c: c.read_through(list(shards), span),
            shards,
            sum(shards.values()),
        ),
        Row(
            "64 ranges of an open file, 16 at once",
            lambda c: c.ranges("large", starts, span, 16),
            large,
            len(starts) * span,
        ),
        Row("Put 30 of 4 KiB, in turn", lambda c: c.put_in_turn(new, content(SMALL)), {}, 30 * SMALL),
        Row(f"Put {mib} MiB", lambda c: c.put_in_turn(["new/large"], content(size)), {}, size),
        Row("Find 500 files in 100 directories", lambda c: c.find("tree"), tree, 500),
        Row("Glob 167 of those", lambda c: c.glob("tree", "*/*.txt"), tree, 167),
        Row("Glob 10 of 4,000 in 10 directories", lambda c: c.glob("crowded", "*/7.bin"), crowded, 10),
        Row("Sizes of 100 objects", lambda c: c.sizes("small/0"), small, 100 * SMALL),
        Row("Delete 100", lambda c: c.delete("doomed"), doomed),
    ]


@functools.cache
def content(size: int) -> bytes:
    return random.randbytes(min(size, MIB)) * max(size // MIB, 1)


class Bench:
    def __init__(self, endpoint: str, options: argparse.Namespace) -> None:
        self.options, self.stored = options, set[str]()
        S3fs(endpoint).fs.mkdir(BUCKET)
        self.filler = Obstore(endpoint)

    def fill(self, row: Row) -> None:
        missing = [key for key in row.objects if key not in self.stored]
        in_threads(4, lambda key: self.filler.put(key, content(row.objects[key])), missing)
        if row.result is not None:
            self.stored.update(missing)

    def time_once(self, row: Row, way: Callable[[], object], relay: Relay) -> tuple[float, int]:
        self.fill(row)
        clock = time.process_time if self.options.cpu else time.perf_counter
        requests, start = relay.requests.value, clock()
        result = way()
        taken = clock() - start, relay.requests.value - requests
        if row.result is None:
            assert not self.filler.keys(next(iter(row.objects)).partition("/")[0]), row.title
        else:
            assert result == row.result, (row.title, result)
        return taken

    def measure(self, row: Row, clients: Sequence[Any], relay: Relay) -> list[tuple[float, int]]:
        """For each client, the median seconds and requests of its best way."""
        self.fill(row)
        ways = [(client, way) for client in clients for way in row.ways(client)]
        samples: list[list[tuple[float, int]]] = [[] for _ in ways]

        def run_round(places: Sequence[int]) -> None:
            for place in random.sample(places, len(places)):
                samples[place].append(self.time_once(row, ways[place][1], relay))

        for _ in range(self.options.rounds):
            run_round(range(len(ways)))
        # Further rounds go where noise could change the outcome: to gfile, and the peers near the best.
        near = CONTENDS * min(min(each)[0] for each in samples[1:])
        contenders = [place for place, each in enumerate(samples) if place == 0 or min(each)[0] <= near]
        until = time.monotonic() + self.options.seconds
        while time.monotonic() < until:
            run_round(contenders)
        medians = [statistics.median_low(each) for each in samples]
        return [min(m for m, (owner, _) in zip(medians, ways) if owner is client) for client in clients]

    def table(self, rows: Sequence[Row], endpoint: str, relay: Relay) -> None:
        clients = [kind(endpoint) for kind in (Gfile, *PEERS)]
        print(f"| | {' | '.join(client.name for client in clients)} | gfile / best |\n|---|{'--:|' * 5}")
        for row in rows:
            figures = self.measure(row, clients, relay)
            cells = [f"{1000 * took:,.0f}" + (f" ({count})" if count else "") for took, count in figures]
            ratio = figures[0][0] / min(figures[1:])[0]
            print(
                f"| {row.title} | {' | '.join(cells)} | {ratio:.2f}{' behind' * (ratio > ALLOWED)} |",
                flush=True,
            )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="", help="only those whose title matches this regular expression")
    parser.add_argument(
        "--delay", type=int, nargs="+", default=[0, 20], help="ms for each request; 0 is direct"
    )
    parser.add_argument("--rounds", type=int, default=2, help="for every way")
    parser.add_argument("--seconds", type=float, default=2, help="of further rounds in each row")
    parser.add_argument("--cpu", action="store_true", help="the client's CPU time, not elapsed time")
    parser.add_argument("--mib", type=int, default=128, help="size of the large object")
    options = parser.parse_args()
    rows = [row for row in make_rows(options.mib) if re.search(options.rows, row.title)]
    with running_minio(named_environment("store-peers")) as minio:
        relays = [Relay(minio.port, delay / 1000) for delay in options.delay]  # before any client has threads
        print(", ".join(f"{peer.name} {importlib.metadata.version(peer.name)}" for peer in PEERS))
        bench = Bench(minio.url, options)
        for delay, relay in zip(options.delay, relays):
            print(f"\nWith {delay} ms added: median ms (round trips)\n" if delay else "\nDirect: median ms\n")
            bench.table(rows, relay.url if delay else minio.url, relay)


if __name__ == "__main__":
    main()
