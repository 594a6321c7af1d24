"""Writes Python programs whose truth is known: a few innocent habits, and perhaps one leak."""

from __future__ import annotations

import random
from dataclasses import dataclass

MIB = 1 << 20
LEAK_SIZES = (1.5, 2, 4, 8, 16, 32)

PREAMBLE = """\
import collections, ctypes, random, time, zlib
rng = random.Random({seed})
mark = getattr(ctypes.CDLL(None), "mleak_mark_step", int) if {marked} else int
noise = rng.randbytes({work})
kept = []
"""


@dataclass
class Program:
    source: str
    leak_mib: float
    leak_line: int


def block_size(rng: random.Random) -> int:
    return int(2 ** rng.uniform(7, 17))


def habits(rng: random.Random, steps: int) -> list[tuple[str, str]]:
    """Each is what goes before the loop, and what goes in it. None is a leak, and most hold megabytes."""
    size = block_size(rng)
    count = max(int(rng.uniform(2, 12) * MIB / (size + 33)), 20)
    warm_up = max(int(steps * rng.uniform(0.05, 0.4)), 1)
    rate, epoch = count // warm_up + 1, steps // rng.randint(3, 10)
    return [
        (f"lru = collections.deque(maxlen={count})", f"lru.extend(bytes({size}) for _ in range({rate}))"),
        ("memo = {}", f"memo.update((rng.randrange({count}), bytes({size})) for _ in range({count * 12 // steps + 1}))"),
        (f"data = [bytes({size}) for _ in range({count})]", "sample = rng.choice(data)"),
        ("shards = []", f"shards += [bytes({size}) for _ in range({rate} * (step < {warm_up}))]"),
        ("outputs = []", f"outputs = (outputs if step % {epoch} else []) + [[bytes({size}) for _ in range({count // epoch + 1})]]"),
        ("queue = []", f"queue = queue[rng.randrange(5):] + [[bytes({size}) for _ in range({count // 40 + 1})]]"),
        ("", f"held = [bytes({size}) for _ in range({count})] if step % {epoch} == {epoch - 1} else None"),
        ("", f"checkpoint = [bytes({size}) for _ in range({count} * (step == {steps - 2}))]"),
    ]  # fmt: skip


def leak(rng: random.Random, steps: int, mib: float) -> str:
    size = min(block_size(rng), int(mib * MIB / 60))
    start = int(steps * rng.choice([0, 0, 0.25, 0.5]))
    period = rng.choice([1, 1, (steps - start) // 12])
    share = mib * MIB / (size + 33) / ((steps - start) // period)
    jitter = rng.choice(["1", "rng.uniform(0.5, 1.5)"])
    due = f"int({share:.3f} * {jitter} + rng.random()) * (step >= {start} and step % {period} == 0)"
    # The hardest kind keeps a part of what a busy line allocates.
    spare = rng.choice([0, 0, 3])
    return f"due = {due}; kept += [bytes({size}) for _ in range(due * {spare + 1})][:due]"


def generate(seed: int) -> Program:
    rng = random.Random(seed)
    steps = rng.choice([100, 200, 400])
    mib = rng.choice(LEAK_SIZES) if seed % 2 else 0
    lines = PREAMBLE.format(seed=seed, marked=rng.random() < 0.25, work=1600000 // steps).splitlines()
    chosen = [habits(rng, steps)[index] for index in rng.sample(range(8), rng.randint(1, 3))]
    lines += [setup for setup, _ in chosen]
    lines += [f"for step in range({steps}):", "    zlib.compress(noise)"]
    lines += [f"    scratch = [str(i) for i in range(rng.randrange({rng.choice([10, 300, 3000])}))]"]
    lines += [f"    {body}" for _, body in chosen]
    lines += [f"    {leak(rng, steps, mib) if mib else 'pass'}"]
    leak_line = len(lines)
    lines += [f"    time.sleep({rng.choice([0, 0, 0.001])})", "    mark()", rng.choice(["", "del kept"])]
    return Program("\n".join(lines) + "\n", mib, leak_line)
