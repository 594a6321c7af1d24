"""cpython/ as Python functions, for the interpreter under test to call on its own objects."""

import collections
import ctypes
import os
import sys
from ctypes import byref, c_bool, c_char, c_char_p, c_int, c_int64, c_size_t, c_uint32, c_void_p

KINDS = ["other", "leaf", "list", "tuple", "dict", "set", "deque", "type", "module", "function", "cell"]
KINDS += ["frame", "generator", "weak"]
COUNTED = ["attribute", "global", "local", "closure", "default", "value", "key", "index", "internal"]
VIAS = [*COUNTED, "temporary", "field", "store", "data"]
Edge = collections.namedtuple("Edge", "via name target")

library = ctypes.PyDLL(os.environ["INSPECTOR"])
library.inspect.restype = library.frame_of.restype = c_void_p
runtime = ctypes.addressof(c_char.in_dll(ctypes.pythonapi, "_PyRuntime"))
version = sys.version_info[0] * 100 + sys.version_info[1]
code_type = type(compile("", "", "exec"))
python = c_void_p(library.inspect(version, c_void_p(runtime), c_void_p(id(code_type))))
read_count = c_size_t.in_dll(library, "read_count")


class Type(ctypes.Structure):
    _fields_ = (
        ("address", c_size_t),
        ("kind", c_int),
        ("is_collected", c_bool),
        ("refers_to_nothing", c_bool),
        ("preheader", c_uint32),
        ("name", c_char * 96),
        ("room", c_char * c_size_t.in_dll(library, "type_size").value),
    )


class Reference(ctypes.Structure):
    _fields_ = (("via", c_int), ("target", c_size_t), ("name", c_size_t), ("name_is_c_string", c_bool))


class List(ctypes.Structure):
    _fields_ = (("count", c_size_t), ("capacity", c_size_t), ("references", ctypes.POINTER(Reference)))


ROOM = (Reference * 100_000)()


def call(name, result, address, *rest):
    function = getattr(library, f"cpython_{name}")
    function.restype = result
    return function(python, c_size_t(address), *rest)


def type_at(address):
    found = Type()
    return found if call("read_type", c_bool, address, byref(found)) else None


def ask(name, result, thing, *rest):
    return call(name, result, id(thing), byref(type_at(id(type(thing)))), *rest)


def name_of(reference, size=256):
    text = ctypes.create_string_buffer(size)
    sort = call("reference_name", c_int, ctypes.addressof(reference), text, c_size_t(size))
    return None if sort == 0 else text.value.decode(errors="replace") if sort == 1 else int(text.value)


def edges_in(found):
    return [Edge(VIAS[each.via], name_of(each), each.target) for each in ROOM[: found.count]]


def gather(thing, stride=1, most=None):
    found = List(0, most or len(ROOM), ROOM)
    ask("visit_references", None, thing, c_size_t(stride), library.append, byref(found))
    return found


def edges(thing, stride=1, most=None):
    return edges_in(gather(thing, stride, most))


def frame_edges(frame):
    found = List(0, len(ROOM), ROOM)
    call("visit_frame", None, frame, library.append, byref(found))
    return edges_in(found)


def pointer_from(name):
    function = getattr(ctypes.pythonapi, name)
    function.restype = c_void_p
    return function()


def running_frame(depth, state=None):
    """Of this thread, 0 is the caller's."""
    if state:
        return library.frame_of(c_void_p(state), depth)
    return library.frame_of(c_void_p(pointer_from("PyThreadState_Get")), depth + 1)


def named(found, via):
    chosen = [edge for edge in found if edge.via == via]
    assert len({edge.name for edge in chosen}) == len(chosen), chosen
    return {edge.name: edge.target for edge in chosen}


def targets(found, *vias):
    return [edge.target for edge in found if edge.via in vias]


def ids(**things):
    return {name: id(thing) for name, thing in things.items()}


def count(thing):
    return ask("item_count", c_int64, thing)


def bound(thing):
    return ask("item_bound", c_int64, thing)


def scope_name(thing):
    text = ctypes.create_string_buffer(96)
    return ask("scope_name", c_char_p, thing, text, c_size_t(len(text))).decode()


def check(function):
    """Runs a check as soon as it is defined, and prints its name if it passes."""
    function()
    print(function.__name__)
