"""What a generated program leaks, and the innocent containers that stand beside its keeper."""

from __future__ import annotations

import random
from typing import NamedTuple

SAMPLE = """\
class Sample:
    def __init__(self, serial, size):
        self.serial = serial
        self.data = bytearray(size)
"""
FRAME = """\
class Frame:
    __slots__ = ("serial", "pixels")

    def __init__(self, serial, size):
        self.serial, self.pixels = serial, bytes(size)
"""
TREE = """\
class Tree:
    def __init__(self, parent, size):
        self.parent, self.text = parent, bytes(size // 4)
        self.children = [] if parent else [Tree(self, size) for _ in range(3)]
"""


class Shape(NamedTuple):
    """`value` is an expression of `serial`, which takes about {size} bytes."""

    value: str
    least: int = 100
    hashable: bool = False
    takes_weak_references: bool = False
    definition: str = ""


SHAPES = [
    Shape("rng.randbytes({size})", hashable=True),
    Shape("str(serial).ljust({size})", hashable=True),
    Shape("bytearray({size})"),
    Shape("array.array('f', [serial]) * ({size} // 4)", 200, takes_weak_references=True),
    Shape("[rng.random() for _ in range({size} // 32)]", 200),
    Shape("tuple(f'word{{serial + i}}' for i in range({size} // 70))", 300, hashable=True),
    Shape("{{'id': serial, 'tags': ['train'], 'image': bytes({size})}}", 500),
    Shape("(serial, bytes({size}))", 200, hashable=True),
    Shape("json.loads(json.dumps({{'id': serial, 'text': 'x' * {size}}}))", 1000),
    Shape("memoryview(bytes({size}))[:16]", 1000, takes_weak_references=True),
    Shape("functools.partial(len, bytes({size}))", 500, True, True),
    Shape("(lambda data: lambda: data)(bytes({size}))", 500, True, True),
    Shape("Sample(serial, {size})", 300, True, True, SAMPLE),
    Shape("Frame(serial, {size})", 200, True, False, FRAME),
    Shape("Tree(None, {size})", 4000, True, True, TREE),
]


class Bystander(NamedTuple):
    """Code for before the loop, for each item and for each step. `{home}` is where its variable lives."""

    setup: str
    each_item: str = ""
    each_step: str = ""


def bystanders(rng: random.Random, shape: Shape, count: int) -> list[Bystander]:
    """None is a leak, though several refer to the very items that leak."""
    window = rng.randint(2, max(count // 10, 3))
    row = int(2 ** rng.uniform(7, 15))
    rows = int(rng.uniform(4, 24) * 2**20 / (row + 100))
    # Growth of a few hundred bytes for each item has to stay under the floor.
    sometimes = f"if serial % {count // 1500 + 1} == 0:\n    "
    offered = [
        Bystander(
            f"{{home}}dataset = [(i, bytes({row})) for i in range({rows})]",
            each_step="example = rng.choice({home}dataset)",
        ),
        Bystander(f"{{home}}recent = collections.deque(maxlen={window})", "{home}recent.append(item)"),
        Bystander("{home}window = []", f"{{home}}window.append(item)\ndel {{home}}window[:-{window}]"),
        Bystander("{home}hot = dict()", f"{{home}}hot[serial % {window}] = item"),
        Bystander(
            "{home}pending = []",
            "{home}pending.append(item)",
            "if step % 10 == 9:\n    {home}pending.clear()",
        ),
        Bystander("{home}losses = []", sometimes + "{home}losses.append(rng.random())"),
        Bystander("{home}latest = None", "{home}latest = item"),
        Bystander("{home}best = None", "if rng.random() * serial < 1:\n    {home}best = item"),
    ]
    weak = [
        Bystander("{home}alive = weakref.WeakValueDictionary()", sometimes + "{home}alive[serial] = item"),
        Bystander("{home}watched = []", sometimes + "{home}watched.append(weakref.ref(item))"),
    ]
    chosen = rng.sample(offered, rng.randint(1, 4))
    return chosen + ([rng.choice(weak)] if shape.takes_weak_references and rng.random() < 0.6 else [])
