"""The containers that keep a generated leak."""

from __future__ import annotations

from typing import NamedTuple

NODE = """\
class Node:
    def __init__(self, value, previous):
        self.value, self.previous = value, previous
"""
VALIDATE = """\
def validate(record):
    raise ValueError("bad record")
"""
CATCH = """\
try:
    validate(item)  # allocates
except ValueError as error:
    {it}.append(error)  # keeps\
"""
WRAP = """\
def wrap(previous, value):
    link = (previous, value)
    return lambda: link
"""


class Store(NamedTuple):
    """`add` puts `item`, whose number is `serial`, into the store, which it calls {it}."""

    kind: str
    empty: str
    add: str
    most: int = 40000  # More items would take too long, or weigh less than the store's own records.
    hashes: bool = False
    rebinds: bool = False
    in_library: bool = False
    definition: str = ""
    aliases: tuple[str, ...] = ()


def library(kind: str, empty: str, add: str, most: int = 10000, hashes: bool = False) -> Store:
    return Store(kind, empty, f"{{it}}{add}  # keeps", most, hashes, in_library=True)


def chain(empty: str, link: str, definition: str = "") -> Store:
    add = f"{{it}} = {link}  # keeps"
    aliases = ("previous",) if definition else ()
    return Store("linked chain", empty, add, 10000, rebinds=True, definition=definition, aliases=aliases)


STORES = [
    Store("list", "[]", "{it}.append(item)  # keeps"),
    Store("list", "[]", "{it}.append({{'step': serial, 'output': item}})  # keeps", 10000),
    Store("list", "[]", "{it}.extend([item])  # keeps"),
    Store("list", "[]", "heapq.heappush({it}, (serial * 7919 % 1009, serial, item))  # keeps"),
    Store("copied sequence", "[]", "{it} = {it} + [item]  # keeps", 2000, rebinds=True),
    Store("copied sequence", "()", "{it} += (item,)  # keeps", 2000, rebinds=True),
    Store("dict", "{}", "{it}[serial] = item  # keeps"),
    Store("dict", "{}", "{it}[f'request-{{serial}}'] = item  # keeps"),
    Store("dict", "{}", "{it}[item] = serial  # keeps", hashes=True),
    Store("set", "set()", "{it}.add(item)  # keeps", hashes=True),
    Store("set", "set()", "{it}.update([item])  # keeps", hashes=True),
    Store("deque", "collections.deque()", "{it}.append(item)  # keeps"),
    Store("deque", "collections.deque()", "{it}.appendleft((serial, item))  # keeps"),
    Store("OrderedDict", "collections.OrderedDict()", "{it}[serial] = item  # keeps"),
    Store("OrderedDict", "collections.OrderedDict()", "{it}.setdefault(str(serial), item)  # keeps"),
    Store("defaultdict of lists", "collections.defaultdict(list)", "{it}[serial % 10].append(item)  # keeps"),
    Store("defaultdict of lists", "collections.defaultdict(list)", "{it}[serial // 8].append(item)  # keeps"),
    Store(
        "defaultdict of lists",
        "collections.defaultdict(list)",
        "{it}[('cat', 'dog', 'bird')[serial % 3]].append(item)  # keeps",
    ),
    chain("None", "Node(item, {it})", NODE),
    chain("None", "(item, {it})"),
    chain("None", "wrap({it}, item)", WRAP),
    Store("stored exceptions", "[]", CATCH, 3000, definition=VALIDATE),
    Store("stored exceptions", "collections.deque()", CATCH, 3000, definition=VALIDATE),
    library("lru_cache", "functools.lru_cache(maxsize=None)(id)", "(item)", hashes=True),
    library("queue", "queue.Queue()", ".put(item)"),
    library("queue", "queue.PriorityQueue()", ".put((-serial, item))"),
    library("queue", "queue.SimpleQueue()", ".put(item)"),
    library("inside a library", "contextlib.ExitStack()", ".callback(id, item)", 3000),
    library("inside a library", "sched.scheduler()", ".enter(3600, 1, id, (item,))"),
    library("inside a library", "collections.UserDict()", "[serial] = item"),
    library("inside a library", "collections.ChainMap({}, {'default': 0})", "[serial] = item"),
    library("inside a library", "concurrent.futures.Future()", ".add_done_callback(lambda _, x=item: x)"),
    library("inside a library", "unittest.mock.Mock()", "(item)", 1000),
    library(
        "inside a library",
        "logging.handlers.BufferingHandler(10**9)",
        ".handle(logging.makeLogRecord({{'args': (item,)}}))",
        2000,
    ),
]
