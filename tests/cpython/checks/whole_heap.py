"""Compares what cpython/ reads with what the collector says, for every object of a busy interpreter."""

import collections
import gc
import importlib
import types
from ctypes import c_size_t, cast, py_object

from inspector import COUNTED, ask, check, code_type, edges, targets, type_at

MODULES = ["argparse", "asyncio", "dataclasses", "decimal", "json", "logging", "sqlite3", "unittest"]


def every_object():
    for name in MODULES:
        importlib.import_module(name)
    gc.collect()
    gc.disable()
    found = {id(thing): thing for thing in gc.get_objects()}
    pending = list(found.values())
    while pending:
        for thing in gc.get_referents(pending.pop()):
            if id(thing) not in found:
                found[id(thing)] = thing
                pending.append(thing)
    # These change as the check runs.
    own = {id(found), id(pending)}
    return [thing for thing in found.values() if id(thing) not in own and type(thing) is not types.FrameType]


def looked_through(thing, blocks):
    """The collector's referents, with each dict or tuple that was reported as a block replaced by its own."""
    for referent in gc.get_referents(thing):
        if id(referent) in blocks and isinstance(referent, (dict, tuple)):
            yield from dict.values(referent) if isinstance(referent, dict) else referent
        else:
            yield referent


def left_out(thing, referent):
    if referent is type(thing) or type(referent) is str:
        return True
    if isinstance(thing, types.FunctionType):
        return referent is thing.__globals__ or referent is getattr(thing, "__builtins__", None)
    if isinstance(thing, type):
        return isinstance(referent, types.ModuleType)
    # What these keep is in a block of their own, which is one step further on.
    return isinstance(thing, types.ModuleType) or type(thing).__name__ in ("_lru_cache_wrapper", "PyCapsule")


def unseen_by_the_collector(edge):
    """It passes over strings, which cannot be part of a cycle."""
    return type(cast(edge.target, py_object).value) is str


@check
def references_agree():
    missing, false, compared = collections.Counter(), collections.Counter(), 0
    for thing in every_object():
        kind = type_at(id(type(thing)))
        is_static_type = isinstance(thing, type) and not thing.__flags__ & 1 << 9
        if not kind.is_collected or is_static_type or type(thing) is code_type:
            continue
        found = edges(thing)
        expected = list(looked_through(thing, set(targets(found, "data"))))
        reported = {edge.target for edge in found}
        for referent in expected:
            if id(referent) not in reported and not left_out(thing, referent):
                missing[type(thing).__name__, type(referent).__name__] += 1
        allowed = {id(referent) for referent in expected}
        for edge in found:
            if edge.via in COUNTED and edge.target not in allowed and not unseen_by_the_collector(edge):
                false[type(thing).__name__, edge.via, edge.name if edge.via == "attribute" else ""] += 1
        compared += 1
    assert compared > 10_000
    assert not missing and not false, (missing, false)


@check
def types_agree():
    classes = {id(thing): thing for thing in map(type, every_object())}
    pending = [object]
    while pending:
        classes[id(pending[-1])] = pending[-1]
        pending += type.__subclasses__(pending.pop())
    assert len(classes) > 500
    for address, each in classes.items():
        found = type_at(address)
        assert found.name.decode() == type.__dict__["__qualname__"].__get__(each)[:95]
        assert found.is_collected == bool(each.__flags__ & 1 << 14)


@check
def namespaces_agree():
    owners = [thing for thing in every_object() if isinstance(thing, (types.ModuleType, types.FunctionType))]
    assert len(owners) > 1000
    for thing in owners:
        namespace = vars(thing)
        assert ask("namespace", c_size_t, thing) == id(namespace)
