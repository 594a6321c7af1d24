"""Reads objects of every kind through a reader that damages some of the words."""

import collections
import functools
import gc
import io
import os
import threading
from ctypes import c_size_t

from inspector import check, library, running_frame


def assortment():
    def suspended(argument=1, *, keyword=2):
        for _ in [argument, keyword]:
            yield lambda: argument

    generator = suspended()
    cached = functools.lru_cache(8)(abs)
    cached(1)
    try:
        raise ValueError
    except ValueError as caught:
        error = caught
    containers = [collections.deque(range(200)), collections.OrderedDict(a=1), set(range(50)), {1: 2}, [1]]
    others = [io.StringIO("text"), threading.current_thread(), io.FileIO(os.devnull), os.stat(".")]
    others += [type("Wide", (), {"__slots__": [f"slot{i}" for i in range(40)]})(), "größe", 2**70, os, error]
    return [suspended, generator, next(generator), cached, error.__traceback__.tb_frame, *containers, *others]


@check
def damage_is_survived():
    one_of_each_type = {type(thing): thing for thing in gc.get_objects()}
    things = [*one_of_each_type.values(), *assortment()]
    addresses = (c_size_t * len(things))(*map(id, things))
    library.read_damaged.restype = c_size_t
    assert library.read_damaged(addresses, c_size_t(len(things)), c_size_t(running_frame(0))) > 10_000
