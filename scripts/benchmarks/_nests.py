"""The objects that stand between a generated program's variable and its store."""

from __future__ import annotations

import random
from dataclasses import dataclass, field
from textwrap import indent

from _stores import Store

CLASSES = {
    "attribute": "class {owner}:\n{constructor}",
    "slot": "class {owner}:\n    __slots__ = ('name', '{word}', 'count')\n\n{constructor}",
    "thread-local attribute": "class {owner}(threading.local):\n{constructor}",
    "dataclass field": (
        "@dataclasses.dataclass\nclass {owner}:\n    name: str = 'run'\n"
        "    {word}: object = dataclasses.field(default_factory=lambda: {inner})\n"
    ),
}
CONSTRUCTOR = """\
    def __init__(self):
        self.name = "run"
        self.{word} = {inner}
        self.count = 0
"""
# The expression, and each way to write the step into it.
LITERALS = {
    "value under a key": ("{{'rate': 0.1, '{word}': {inner}, 'flags': []}}", ["['{word}']"]),
    "value under a number": ("{{0: None, 3: {inner}}}", ["[3]"]),
    "list element": ("[[], {inner}]", ["[1]", "[-1]"]),
    "namespace attribute": ("types.SimpleNamespace(rate=0.1, {word}={inner})", [".{word}"]),
    "named tuple field": ("collections.namedtuple('Pair', 'rate {word}')(0.1, {inner})", [".{word}", "[1]"]),
}
COMMON = ["attribute"] * 5 + ["slot", "value under a key"] * 2
OWNERS = ["Tracker", "Session", "Engine", "Recorder"]
WORDS = ["state", "metrics", "history", "outputs", "results", "entries", "records", "seen"]


@dataclass
class Nest:
    """An expression that makes a store, perhaps deep inside other objects, and the way to add to it."""

    value: str
    add: str
    rebinds: bool
    kinds: list[str]
    definitions: list[str]
    paths: list[str] = field(default_factory=lambda: [""])  # From the outermost object to the store.
    aliases: list[str] = field(default_factory=list)  # Names that do not begin at the outermost object.
    takes_attributes: bool = False

    def adding_to(self, name: str) -> str:
        return self.add.format(it=name)

    def names(self, *variables: str) -> set[str]:
        return {variable + path for variable in variables for path in self.paths} | set(self.aliases)

    def wrap(self, kind: str, value: str, steps: list[str]) -> None:
        self.value, self.rebinds, self.takes_attributes = value, False, kind == "attribute"
        self.add = self.add.replace("{it}", "{it}" + steps[0])
        self.paths = [step + path for step in steps for path in self.paths]
        self.kinds.append(kind)

    def wrap_in_class(self, kind: str, owner: str, word: str, with_method: bool) -> None:
        constructor = CONSTRUCTOR.format(word=word, inner=self.value)
        source = CLASSES[kind].format(owner=owner, word=word, inner=self.value, constructor=constructor)
        self.wrap(kind, f"{owner}()", [f".{word}"])
        if with_method:
            source += f"\n    def record(self, serial, item):\n{indent(self.adding_to('self'), ' ' * 8)}\n"
            self.aliases += ["self" + path for path in self.paths]
            self.add = "{it}.record(serial, item)"
        self.definitions.append(source)


def nest(rng: random.Random, store: Store, depth: int) -> Nest:
    made = Nest(store.empty, store.add, store.rebinds, [store.kind], [store.definition])
    made.aliases += store.aliases
    for owner, word in zip(rng.sample(OWNERS, depth), rng.sample(WORDS, depth)):
        kinds = [*COMMON, *CLASSES, *LITERALS]
        kind = rng.choice([kind for kind in kinds if not (made.rebinds and kind == "named tuple field")])
        if kind in CLASSES:
            made.wrap_in_class(kind, owner, word, with_method=rng.random() < 0.5)
        else:
            value, steps = LITERALS[kind]
            made.wrap(kind, value.format(word=word, inner=made.value), [s.format(word=word) for s in steps])
    return made
