"""Records like those of real data sets, the same in every run, for the benchmarks of gfile."""

from __future__ import annotations

import itertools
import json
import random
import struct
import sysconfig
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number: int, content: bytes) -> bytes:
    return varint(number << 3 | 2) + varint(len(content)) + content


def bytes_list(value: bytes) -> bytes:
    return field(1, field(1, value))


def float_list(values: list[float]) -> bytes:
    return field(2, field(1, struct.pack(f"<{len(values)}f", *values)))


def int64_list(values: Iterable[int]) -> bytes:
    return field(3, field(1, b"".join(map(varint, values))))


def example(**features: bytes) -> bytes:
    entries = (field(1, field(1, name.encode()) + field(2, feature)) for name, feature in features.items())
    return field(1, b"".join(entries))


def source_text() -> Iterator[bytes]:
    """Python's own library, in pieces of 4 KiB."""
    for path in sorted(Path(sysconfig.get_path("stdlib")).glob("*.py")):
        text = path.read_bytes()
        yield from (text[at : at + 4096] for at in range(0, len(text), 4096))


def json_events() -> Iterator[bytes]:
    choose = random.Random(1)
    for number in itertools.count():
        event = {
            "time": 1_700_000_000_000 + number * 37 + choose.randrange(37),
            "user": f"{choose.randrange(50_000) * 2654435761 % 2**32:08x}",
            "action": choose.choice(["view", "view", "view", "click", "add_to_cart", "purchase"]),
            "url": f"https://shop.example/items/{int(choose.paretovariate(0.5))}",
            "latency_ms": round(choose.expovariate(0.02), 1),
        }
        yield json.dumps(event).encode()


def json_counters() -> Iterator[bytes]:
    """Tiny records that differ in a few digits."""
    choose = random.Random(1)
    for row in itertools.count():
        kind = choose.choice(["view", "click", "buy"])
        yield json.dumps({"row": row, "kind": kind, "item": choose.randrange(900)}).encode()


def token_examples() -> Iterator[bytes]:
    """Up to 512 ids from a vocabulary of 32,000 that follows Zipf's law, padded, with their mask."""
    choose = random.Random(1)
    vocabulary = choose.sample(range(1, 32_001), 32_000)
    weights = list(itertools.accumulate(1 / rank for rank in range(1, 32_001)))
    while True:
        ids = choose.choices(vocabulary, cum_weights=weights, k=choose.randint(64, 512))
        padding = [0] * (512 - len(ids))
        yield example(
            input_ids=int64_list(ids + padding),
            mask=int64_list([1] * len(ids) + padding),
            label=int64_list([choose.randrange(2)]),
        )


def float_examples() -> Iterator[bytes]:
    """Embeddings of 256 floats, which hardly compress."""
    choose = random.Random(1)
    while True:
        yield example(
            embedding=float_list([choose.gauss(0, 1) for _ in range(256)]),
            label=int64_list([choose.randrange(1000)]),
        )


def table_examples() -> Iterator[bytes]:
    """Rows of a click log: 13 counts and 26 categories, each a feature of its own."""
    choose = random.Random(1)
    while True:
        counts = {f"count_{n}": float_list([float(int(choose.expovariate(0.1)))]) for n in range(13)}
        hashes = (int(choose.paretovariate(0.4)) * 2654435761 + n & 0xFFFFFFFF for n in range(26))
        categories = {f"category_{n}": bytes_list(b"%08x" % value) for n, value in enumerate(hashes)}
        yield example(**counts, **categories, label=int64_list([choose.randrange(2)]))


def image_examples() -> Iterator[bytes]:
    """100 KiB that do not compress, as a JPEG file does not."""
    choose = random.Random(1)
    while True:
        yield example(
            image=bytes_list(choose.randbytes(100 << 10)), label=int64_list([choose.randrange(1000)])
        )


KINDS: dict[str, Callable[[], Iterator[bytes]]] = {
    "text": source_text,
    "JSON": json_events,
    "tiny JSON": json_counters,
    "tokens": token_examples,
    "table": table_examples,
    "floats": float_examples,
    "images": image_examples,
}


def records_of(kind: str, size: int) -> list[bytes]:
    """Records of about that many bytes in all; fewer if the kind runs out."""
    records = []
    for record in KINDS[kind]():
        records.append(record)
        size -= len(record)
        if size <= 0:
            break
    return records
