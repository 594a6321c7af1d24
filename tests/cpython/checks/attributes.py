"""The attributes of instances, classes, modules and exceptions, and the resources that objects own."""

import ctypes
import gc
import io
import mmap
import os
import select
import socket
import sys
import tempfile
import threading
import types
import weakref
from ctypes import c_int, c_size_t

from inspector import KINDS, ask, check, edges, ids, named, scope_name, targets, type_at


def attributes(thing):
    found = edges(thing)
    assert not targets(found, "field"), found
    return named(found, "attribute")


@check
def instances():
    class Plain:
        pass

    first, second, third = (object() for _ in range(3))
    one, other = Plain(), Plain()
    assert attributes(one) == {}
    one.a, one.b, other.b, other.c = first, second, third, first
    del one.a
    assert attributes(one) == ids(b=second) and attributes(other) == ids(b=third, c=first)
    namespace = vars(one)
    namespace["d"] = third
    assert attributes(one) == ids(b=second, d=third) and ask("namespace", c_size_t, one) == id(namespace)
    assert id(namespace) in targets(edges(one), "data")
    other.__dict__ = {"e": first}
    assert attributes(other) == ids(e=first)
    many, values = Plain(), {f"name{i}": object() for i in range(300)}
    for name, value in values.items():
        setattr(many, name, value)
    assert attributes(many) == ids(**values)
    assert attributes(types.SimpleNamespace(a=first)) == ids(a=first)


@check
def dicts_after_items():
    for base, values in (
        (int, (0, -(2**70), 2**200)),
        (bytes, (b"", b"123456789")),
        (tuple, ((), (1, 2, 3))),
    ):
        for value in values:
            thing = type("Own", (base,), {})(value)
            thing.note = object()
            assert attributes(thing) == ids(note=thing.note), value


@check
def slots():
    class Base:
        __slots__ = ("__weakref__", "a", "unset")

    class Derived(Base):
        __slots__ = ("__dict__", "b")

    thing = Derived()
    thing.a, thing.b, thing.c = (object() for _ in range(3))
    reference = weakref.ref(thing)
    assert attributes(thing) == ids(a=thing.a, b=thing.b, c=thing.c)
    assert id(reference) not in [edge.target for edge in edges(thing)]
    for number in (24, 25, 400):
        values = {f"slot{i}": object() for i in range(number)}
        wide = type("Wide", (), {"__slots__": list(values)})()
        for name, value in values.items():
            setattr(wide, name, value)
        assert attributes(wide) == ids(**values)


@check
def preheaders():
    """sys.getsizeof adds to __sizeof__ just what lies before the object."""

    class Plain:
        pass

    class Slim:
        __slots__ = ("a",)

    class Weak:
        __slots__ = ("__weakref__",)

    for thing in (Plain(), Slim(), Weak(), [], 1.5, {}, type("Own", (list,), {})()):
        assert type_at(id(type(thing))).preheader == sys.getsizeof(thing) - thing.__sizeof__(), thing


@check
def classes_and_modules():
    class Meta(type):
        pass

    class Base(metaclass=Meta):
        registry = object()

    class Derived(Base):
        pass

    assert attributes(Base) == ids(**vars(Base)) and KINDS[type_at(id(Meta)).kind] == "type"
    assert id(Base) in targets(edges(Derived), "internal")
    assert id(Derived) not in [edge.target for edge in edges(Base)]
    assert type_at(id(Base)).name == b"classes_and_modules.<locals>.Base"
    module = types.ModuleType("package.größe")
    module.cache = []
    assert named(edges(module), "global") == ids(**vars(module)) and scope_name(module) == "package.größe"
    assert scope_name(Base) == ""


@check
def namesakes():
    for name in ("list", "frame", "function", "cell", "generator", "Thread"):
        thing = type(name, (), {})()
        thing.note = object()
        assert KINDS[type_at(id(type(thing))).kind] == "other" and attributes(thing) == ids(note=thing.note)
        assert ask("thread_handle", c_size_t, thing) == 0
    for address in (0, 8, id(list) + 8, id(sys), id("text"), 2**63):
        assert type_at(address) is None


@check
def methods():
    class Model:
        def step(self):
            pass

    model, items = Model(), []
    assert attributes(model.step) == ids(__func__=Model.step, __self__=model)
    assert attributes(items.append) == ids(__self__=items)


@check
def weak_references():
    class Target:
        def __call__(self):
            pass

    def forget(reference):
        pass

    for target in (Target(), {1}):
        for make in (weakref.ref, weakref.proxy):
            references = [make(target, forget), make(target, id)]
            assert edges(references[0]) == [("attribute", "__callback__", id(forget))]
            assert KINDS[type_at(id(type(references[0]))).kind] == "weak"
        keyed = weakref.KeyedRef(target, forget, "key")
        assert attributes(keyed) == ids(__callback__=forget, key=keyed.key)


@check
def exceptions():
    def fail():
        try:
            raise KeyError
        except KeyError:
            raise OSError(2, "missing", "name") from ValueError()

    try:
        fail()
    except OSError as caught:
        error = caught
    error.note = object()
    names = ["args", "__traceback__", "__context__", "__cause__", "note", "errno", "strerror", "filename"]
    assert named(edges(error), "attribute") == {name: id(getattr(error, name)) for name in names}
    trace = error.__traceback__
    assert attributes(trace) == ids(tb_next=trace.tb_next, tb_frame=trace.tb_frame)


@check
def unknown_fields():
    local = threading.local()
    reference = weakref.ref(local)
    local.cache = []
    found = targets(edges(local), "field")
    held = [each for each in gc.get_referents(local) if each is not type(local)]
    assert held and set(found) >= set(map(id, held)) and id(reference) not in found


@check
def descriptors():
    def descriptor(thing):
        return ask("descriptor", c_int, thing)

    with tempfile.TemporaryFile(buffering=0) as file, socket.socket(socket.AF_UNIX) as channel:
        file.write(bytes(4096))
        with select.epoll() as poll, mmap.mmap(file.fileno(), 0) as mapped:
            for owner in (file, channel, poll):
                assert descriptor(owner) == owner.fileno()
            assert descriptor(mapped) != file.fileno() and os.path.sameopenfile(
                descriptor(mapped), file.fileno()
            )
        assert descriptor(io.FileIO(file.fileno(), closefd=False)) == -1
    for other in (file, channel, poll, mapped, mmap.mmap(-1, 1), 1, []):
        assert descriptor(other) == -1


@check
def threads():
    class Worker(threading.Thread):
        def run(self):
            release.wait()

    release, worker = threading.Event(), Worker(daemon=True)
    assert ask("thread_handle", c_size_t, worker) == 0
    worker.start()
    assert ask("thread_handle", c_size_t, worker) == worker.ident
    libc = ctypes.CDLL(None)
    libc.pthread_self.restype = c_size_t
    assert ask("thread_handle", c_size_t, threading.main_thread()) == libc.pthread_self()
    release.set()
    worker.join()
    assert ask("thread_handle", c_size_t, worker) == 0
