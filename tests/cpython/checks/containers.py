"""The items, stores and counts of containers and buffers."""

import array
import collections
import contextvars
import ctypes
import functools
import gc
import io
import mmap
import os
import sys
from ctypes import c_uint32

from inspector import (
    KINDS,
    bound,
    call,
    check,
    count,
    edges,
    gather,
    ids,
    library,
    named,
    read_count,
    targets,
    type_at,
)

HEAD = sys.getsizeof(object())


def things(number):
    return [object() for _ in range(number)]


def by_index(items):
    return {index: id(item) for index, item in enumerate(items)}


def word_at(address):
    return ctypes.c_size_t.from_address(address).value


def address_of(buffer):
    return ctypes.addressof(ctypes.c_char.from_buffer(buffer))


@check
def lists_and_tuples():
    items = things(1000)
    shortened = list(items)
    del shortened[900:]
    store, *found = edges(shortened)
    assert store.via == "store" and word_at(store.target) == id(items[0])
    assert named(found, "index") == by_index(items[:900]) and len(found) == count(shortened) == 900
    assert bound(shortened) == -1
    assert named(edges(tuple(items)), "index") == by_index(items) and count(tuple(items)) == 1000
    assert edges([]) == edges(()) == []
    status = os.stat(".")
    assert named(edges(status), "index") == by_index(status)
    assert named(edges(status), "attribute")["st_mtime"] == id(status.st_mtime)
    assert "st_size" not in named(edges(status), "attribute")


@check
def dicts():
    first, second, third, key = things(4)
    mixed = {"größe": first, -(2**40): second, key: third, "gone": key}
    del mixed["gone"]
    found = edges(mixed)
    assert found[0].via == "store" and count(mixed) == 3
    assert named(found, "value") == {"größe": id(first), -(2**40): id(second), None: id(third)}
    assert targets(found, "key") == [id(each) for each in mixed]
    assert list(named(edges({0: key, 2**61: key}), "value")) == [0, None]
    assert edges({}) == []
    # The width of the hash table's slots changes with its size.
    for size in (5, 85, 86, 170, 171, 21_000, 22_000, 44_000):
        for make_key in (str, int):
            large = {make_key(i): item for i, item in enumerate(things(size))}
            assert named(edges(large, stride=7), "value") == {k: id(large[k]) for k in list(large)[::7]}


@check
def dicts_of_instances():
    class Point:
        def __init__(self):
            self.x, self.y = things(2)

    first, second = Point(), Point()
    first.z = object()
    del second.x
    for point in (first, second):
        assert named(edges(vars(point)), "value") == ids(**vars(point))
        assert not [store for store in targets(edges(vars(point)), "store") if 0 <= store - id(point) <= HEAD]


@check
def subclasses():
    for base in (list, tuple, dict, set, frozenset, collections.deque, collections.OrderedDict):
        item = object()
        container = type("Own", (base,), {})({item: item})
        container.note = object()
        found = edges(container)
        assert named(found, "attribute") == ids(note=container.note), base
        assert set(targets(found, "index", "key", "value")) == {id(item)} and count(container) == 1
        assert not targets(found, "field")
        assert type_at(id(type(container))).kind == type_at(id(base)).kind
    lazy = collections.defaultdict(list, a=object())
    assert named(edges(lazy), "attribute") == ids(default_factory=list)
    assert named(edges(lazy), "value") == ids(**lazy)
    ordered = collections.OrderedDict.fromkeys(things(100))
    held = {word_at(store) for store in targets(edges(ordered), "store")}
    assert held >= {id(key) for key in ordered}
    assert sorted(targets(edges(ordered), "key")) == sorted(2 * [id(key) for key in ordered])


@check
def sets():
    for size in (3, 1000):
        members = set(things(size))
        members.pop()
        found = edges(members)
        assert sorted(targets(found, "key")) == sorted(map(id, members)) and count(members) == size - 1
        assert [edge.via for edge in found if edge.via != "key"] == ["store"] * (size > 8)


@check
def deques():
    queue = collections.deque(things(700), maxlen=500)
    popped = [queue.popleft() for _ in range(70)] + [queue.pop() for _ in range(70)]
    queue.appendleft(popped[0])
    found = edges(queue)
    assert found[0].via == "store" and named(found, "index") == by_index(queue)
    slots = {word_at(block + 8 * i) for block in targets(found, "store") for i in range(1, 65)}
    assert slots >= set(map(id, queue))
    assert (count(queue), bound(queue), bound(collections.deque())) == (361, 500, -1)


@check
def strides():
    items = things(3000)
    for stride in (3, 100):
        for make in (list, tuple, collections.deque):
            expected = {index: id(items[index]) for index in range(0, 3000, stride)}
            assert named(edges(make(items), stride), "index") == expected
        assert len(targets(edges(set(range(3000)), stride), "key")) == 3000 // stride


@check
def batches():
    items = things(20_000)
    for container in (items, tuple(items), set(items), dict.fromkeys(items), collections.deque(items)):
        before = read_count.value
        assert gather(container).count >= 20_000
        assert read_count.value - before < 20_000 / 15
        assert len(edges(container, most=5)) == 5


@check
def caches():
    def make(number):
        return [number]

    unbounded, bounded = functools.lru_cache(None)(make), functools.lru_cache(4)(make)
    results = {number: id(unbounded(number)) for number in range(6)}
    kept = [bounded(number) for number in range(1000, 1006)][2:]
    assert (count(unbounded), bound(unbounded), count(bounded), bound(bounded)) == (6, -1, 4, 4)

    def cache_of(wrapper):
        cache, function = targets(edges(wrapper), "internal")
        assert function == id(make) and not targets(edges(wrapper), "field")
        return ctypes.cast(cache, ctypes.py_object).value

    assert named(edges(cache_of(unbounded)), "value") == results
    links = {key: edges(link) for key, link in cache_of(bounded).items()}
    assert [[edge.target for edge in link] for link in links.values()] == [
        [id(key), id(result)] for key, result in zip(links, kept)
    ]


@check
def iterators():
    items, table, members = things(3), {1: 2}, {1}
    pairs = [(iter(each), each) for each in (items, tuple(items), table, members)]
    pairs += [(reversed(items), items), (iter(table.values()), table), (table.items(), table)]
    inner = iter(items)
    pairs += [(enumerate(inner), inner), (filter(None, inner), inner)]
    for iterator, source in pairs:
        assert id(source) in targets(edges(iterator), "internal"), iterator
    for iterator in (zip(inner), map(abs, inner)):
        assert set(targets(edges(iterator), "internal")) == set(map(id, gc.get_referents(iterator)))


@check
def context_variables():
    value, context = object(), contextvars.Context()
    context.run(contextvars.ContextVar("name").set, value)
    (table,) = gc.get_referents(context)
    (node,) = gc.get_referents(table)
    assert id(table) in targets(edges(context), "field") and id(value) in targets(edges(node), "field")


@check
def buffers():
    grown, numbers, mapped = bytearray(1000), array.array("d", range(100)), mmap.mmap(-1, 4096)
    assert edges(grown) == [("store", None, address_of(grown))] and count(grown) == 1000
    assert edges(numbers) == [("store", None, address_of(numbers))] and count(numbers) == 100
    assert edges(mapped) == [("data", None, address_of(mapped))]
    stream = io.BytesIO()
    stream.write(b"abc" * 100)
    (store,) = targets(edges(stream), "store")
    assert ctypes.cast(store, ctypes.py_object).value.startswith(b"abcabc")

    text, piece = io.StringIO(), "piece" * 50
    text.write(piece)
    text.write(piece)
    if sys.version_info < (3, 12):
        (pieces,) = targets(edges(text), "internal")
        assert ctypes.cast(pieces, ctypes.py_object).value == [piece, piece]
    else:
        assert b"piecepiece" in ctypes.string_at(targets(edges(text), "store")[1], 100)
    text.seek(1)
    text.write("X")
    (store,) = targets(edges(text), "store")
    assert ctypes.wstring_at(store, 5) == "pXece" and not targets(edges(text), "internal", "data")


@check
def leaves():
    for leaf in (1, 2**80, 1.5, 1j, b"bytes", None, True):
        found = type_at(id(type(leaf)))
        assert KINDS[found.kind] == "leaf" and found.refers_to_nothing
    assert type_at(id(object)).refers_to_nothing
    wide = "größe" * len(sys.argv)
    assert edges("plain") == edges(wide) == []
    ctypes.pythonapi.PyUnicode_AsUTF8.restype = ctypes.c_size_t
    copy = ctypes.pythonapi.PyUnicode_AsUTF8(ctypes.py_object(wide))
    assert edges(wide) == [("data", None, copy)]
    own = type("Own", (str,), {"__slots__": ()})("letters")
    assert [ctypes.string_at(data) for data in targets(edges(own), "data")] == [b"letters"]


@check
def reference_counts():
    thing = []
    holders = [thing] * 10
    assert call("reference_count", c_uint32, id(thing)) == len(holders) + 1
    assert (call("reference_count", c_uint32, id(None)) == 2**32 - 1) == (sys.version_info >= (3, 12))
    # Every other one stays, so that the allocator keeps the memory of the rest.
    for make in (lambda: bytes(333), lambda: [None] * 3, lambda: tuple(range(17)), lambda: len(sys.argv) / 7):
        made = [make() for _ in range(400)]
        addresses = (ctypes.c_size_t * 200)(*map(id, made[::2]))
        arguments = (addresses, len(addresses))
        assert library.count_living(*arguments) == 200
        del made[::2]
        assert library.count_living(*arguments) == 0
