"""Writes Python programs with one leak, whose keeper and keeping line are known."""

from __future__ import annotations

import math
import random
import re
from dataclasses import dataclass
from textwrap import indent

from _items import SHAPES, Shape, bystanders
from _nests import Nest, nest
from _roots import ROOTS, Root, decorated
from _stores import STORES, Store

MIB = 1 << 20
MODULES = [
    *["array", "asyncio", "collections", "concurrent.futures", "contextlib", "dataclasses", "featlib"],
    *["functools", "heapq", "json", "logging.handlers", "os", "queue", "random", "sched", "signal"],
    *["threading", "types", "unittest.mock", "weakref", "zlib"],
]
# What comes before the loop, its depth, and what comes after.
SCOPES = {
    "module": ("", 0, ""),
    "function": ("def main():\n", 1, "main()"),
    "method": ("class Trainer:\n    def fit(self):\n", 2, "trainer = Trainer()\ntrainer.fit()"),
    "thread": ("def work():\n", 1, "worker = threading.Thread(target=work)\nworker.start()\nworker.join()"),
    "coroutine": ("async def serve():\n", 1, "asyncio.run(serve())"),
}
KILL = "os.kill(os.getpid(), signal.SIGKILL)"


@dataclass
class KeeperProgram:
    files: dict[str, str]
    kinds: set[str]
    names: set[str]
    in_library: bool  # Then a name may go on, into the library's own attributes.
    is_killed: bool

    def marked(self, mark: str) -> set[tuple[str, int]]:
        return {
            (name, number)
            for name, source in self.files.items()
            for number, line in enumerate(source.splitlines(), 1)
            if line.endswith(f"# {mark}")
        }


def source_file(*parts: str) -> str:
    body = "\n\n\n".join(part.strip("\n") for part in parts if part)
    used = [module for module in MODULES if re.search(rf"\b{module.split('.')[0]}\.", body)]
    return "".join(f"import {module}\n" for module in used) + f"\n{body}\n"


def block(depth: int, *parts: str) -> str:
    return indent("\n".join(filter(None, parts)), "    " * depth)


def choose_keeper(rng: random.Random) -> tuple[Store, Nest, Root]:
    if rng.random() < 0.06:
        store = next(store for store in STORES if store.kind == "lru_cache")
        return store, nest(rng, store, 0), decorated(rng)
    store, kind = rng.choice(STORES), rng.choice(list(ROOTS))
    # Assigning to an argument would not change its default.
    least = int(store.rebinds and kind == "default argument")
    made = nest(rng, store, max(least, rng.choice([0, 0, 0, 1, 1, 1, 2, 2, 3, 4])))
    made.kinds.append(kind)
    return store, made, ROOTS[kind](rng, made)


def choose_items(rng: random.Random, store: Store) -> tuple[Shape, int, str]:
    """Their shape, their number, and the expression that makes one."""
    shape = rng.choice([shape for shape in SHAPES if shape.hashable or not store.hashes])
    total = rng.choice([4, 8, 16, 32]) * MIB
    count = int(2 ** rng.uniform(math.log2(30), math.log2(min(store.most, total // shape.least))))
    size = total // count
    varied = rng.choice([str(size), f"rng.randrange({size // 2}, {size * 3 // 2})"])
    return shape, count, shape.value.format(size=varied)


def generate(seed: int) -> KeeperProgram:
    rng = random.Random(f"keeper {seed}")
    store, made, root = choose_keeper(rng)
    shape, count, value = choose_items(rng, store)
    steps, is_killed = rng.choice([100, 200, 400]), rng.random() < 0.15
    maker = f"def load(serial):\n    return {value}" if rng.random() < 0.6 else ""

    # Innocent containers are often the keeper's own siblings.
    home = f"{root.variable}." if root.variable and made.takes_attributes and rng.random() < 0.6 else ""
    others = bystanders(rng, shape, count)
    for_item = [root.keep, *(other.each_item.format(home=home) for other in others)]
    rng.shuffle(for_item)
    loop = [
        root.setup,
        *(other.setup.format(home=home) for other in others),
        f"for step in range({steps}):",
        "    zlib.compress(noise)",
        f"    scratch = [str(i) for i in range(rng.randrange({rng.choice([10, 300, 3000])}))]",
        f"    for serial in range(step * {count} // {steps}, (step + 1) * {count} // {steps}):",
        block(2, f"item = {'load(serial)' if maker else value}  # allocates", *for_item),
        block(1, *(other.each_step.format(home=home) for other in others)),
        KILL if is_killed else "",
    ]
    head, depth, tail = SCOPES[root.scope or rng.choice(["module", "function", "function", "coroutine"])]
    start = f"rng = random.Random({seed})\nnoise = rng.randbytes({rng.randint(8, 16) * MIB // steps})"
    own = [] if root.module else made.definitions
    job = source_file(start, shape.definition, maker, *own, root.top, head + block(depth, *loop), tail)
    files = {"job.py": job}
    if root.module:
        files["featlib.py"] = source_file(*made.definitions, root.module)
    return KeeperProgram(files, set(made.kinds), root.names, store.in_library, is_killed)
