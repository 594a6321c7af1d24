"""Where a generated program's keeper hangs from, and how its loop reaches it."""

from __future__ import annotations

import random
from dataclasses import dataclass
from textwrap import indent
from typing import Callable

from _nests import Nest

VARIABLES = ["tracker", "store", "registry", "log", "buffer", "collected"]


@dataclass
class Root:
    names: set[str]  # Each true name of the keeper.
    keep: str  # In the loop, after `item` is made.
    top: str = ""  # At the top of the main file.
    setup: str = ""  # Before the loop, in its scope.
    module: str = ""  # The source of featlib.py.
    scope: str = ""  # Where the loop must run, if that matters.
    variable: str = ""  # How the loop writes the outermost object, if it can.


def function(head: str, nest: Nest, variable: str, declaration: str = "") -> str:
    declared = f"{declaration} {variable}\n" if declaration and nest.rebinds else ""
    return f"def {head}:\n{indent(declared + nest.adding_to(variable), '    ')}\n"


def as_global(rng: random.Random, nest: Nest) -> Root:
    name = rng.choice(VARIABLES)
    if rng.random() < 0.5:
        return Root(nest.names(name), nest.adding_to(name), f"{name} = {nest.value}", scope="module")
    name = name.upper()
    top = f"{name} = {nest.value}\n\n\n{function('remember(serial, item)', nest, name, 'global')}"
    return Root(nest.names(name), "remember(serial, item)", top, variable=name)


def as_local(rng: random.Random, nest: Nest) -> Root:
    name = rng.choice(VARIABLES)
    root = Root(nest.names(name), nest.adding_to(name), setup=f"{name} = {nest.value}", variable=name)
    root.scope = rng.choice(["function", "function", "thread", "coroutine"])
    if not nest.rebinds and rng.random() < 0.4:
        root.top = function("remember(target, serial, item)", nest, "target")
        root.keep = f"remember({name}, serial, item)"
        root.names |= nest.names("target")
    return root


def in_trainer(rng: random.Random, nest: Nest) -> Root:
    word = rng.choice(VARIABLES)
    name = f"self.{word}"
    names = nest.names(name, f"trainer.{word}")
    return Root(names, nest.adding_to(name), setup=f"{name} = {nest.value}", scope="method", variable=name)


def in_class(rng: random.Random, nest: Nest) -> Root:
    word = rng.choice(VARIABLES)
    name = f"Plugin.{word}"
    top = f"class Plugin:\n    {word} = {nest.value}\n\n"
    if nest.rebinds or rng.random() < 0.5:
        top += indent("@classmethod\n" + function("register(cls, serial, item)", nest, f"cls.{word}"), "    ")
        return Root(nest.names(name, f"cls.{word}"), "Plugin.register(serial, item)", top, variable=name)
    # The classic mistake: it looks as if each instance had its own.
    top += indent(function("__init__(self, serial, item)", nest, f"self.{word}"), "    ")
    return Root(nest.names(name, f"self.{word}", f"plugin.{word}"), "plugin = Plugin(serial, item)", top)


def in_module(rng: random.Random, nest: Nest) -> Root:
    word = rng.choice(["_cache", "_registry", "STATE"])
    name, module = f"featlib.{word}", f"{word} = {nest.value}\n"
    if not any(nest.definitions) and rng.random() < 0.3:
        return Root(nest.names(name), nest.adding_to(name), module=module, variable=name)
    module += "\n\n" + function("remember(serial, item)", nest, word, "global")
    return Root(nest.names(name), "featlib.remember(serial, item)", module=module)


def in_closure(rng: random.Random, nest: Nest) -> Root:
    name = rng.choice(VARIABLES)
    inner = function("hook(serial, item)", nest, name, "nonlocal")
    top = "def make_hook():\n" + indent(f"{name} = {nest.value}\n\n{inner}\nreturn hook\n", "    ")
    setup, called = rng.choice(
        [
            ("on_step = make_hook()", "on_step"),
            ("hooks = {'on_step': make_hook()}", "hooks['on_step']"),
            ("callbacks = [print, make_hook()]", "callbacks[1]"),
        ]
    )
    return Root(nest.names(name), f"{called}(serial, item)", top, setup)


def in_generator(rng: random.Random, nest: Nest) -> Root:
    name = rng.choice(VARIABLES)
    turn = indent(f"serial, item = yield\n{nest.adding_to(name)}", "    ")
    top = "def collect():\n" + indent(f"{name} = {nest.value}\nwhile True:\n{turn}\n", "    ")
    return Root(nest.names(name), "sink.send((serial, item))", top, "sink = collect()\nnext(sink)")


def as_default(rng: random.Random, nest: Nest) -> Root:
    name = rng.choice(VARIABLES)
    head = f"remember(serial, item, {rng.choice(['', '*, '])}{name}={nest.value})"
    return Root(nest.names(name), "remember(serial, item)", function(head, nest, name))


ROOTS: dict[str, Callable[[random.Random, Nest], Root]] = {
    "global": as_global,
    "local": as_local,
    "attribute of self": in_trainer,
    "class attribute": in_class,
    "another module's global": in_module,
    "closure": in_closure,
    "suspended generator": in_generator,
    "default argument": as_default,
}


def decorated(rng: random.Random) -> Root:
    """A cache that a decorator hides. It has the items, which must be hashable, in its keys."""
    decorator = rng.choice(["@functools.lru_cache(maxsize=None)", "@functools.cache"])
    cached = f"{decorator}\ndef describe(item):\n    return type(item).__name__\n"
    owner = (
        "class Recording:\n    def __init__(self, item):\n        self.item = item\n\n"
        f"    {decorator}\n    def checksum(self):\n        return 0\n"
    )
    method_call = "recording = Recording(item)  # allocates\nrecording.checksum()  # keeps"
    return rng.choice(
        [
            Root({"describe"}, "describe(item)  # keeps", cached),
            Root({"featlib.describe"}, "featlib.describe(item)  # keeps", module=cached),
            Root({"Recording.checksum"}, method_call, owner),
        ]
    )
