"""Whether the instruction that frees an object lets go of it on purpose."""

import collections
import sys
import types

from bytecode_reader import check, drops_at, running

seen = []


class Thing(Exception):
    def __init__(self):
        self.code = sys._getframe(1).f_code

    def __del__(self):
        seen.append(drops_at(self.code, running(self.code)[1]))


class Holder:
    def __init__(self, thing):
        self.thing = thing

    def close(self, *_, **__):
        self.thing = None

    closed = close


def dropped():
    (answer,) = seen
    seen.clear()
    return answer


def ignore(*_):
    pass


@check
def assignments_and_deletions():
    global shared
    thing = Thing()
    thing = None
    assert dropped()
    thing, other = Thing(), None
    thing, other = divmod(1, 1)
    assert dropped() and not other
    thing = Thing()
    del thing
    assert dropped()
    thing = Thing()
    thing = None
    del thing
    assert dropped()
    shared = Thing()
    shared = None
    assert dropped()
    holder = types.SimpleNamespace(thing=Thing())
    holder.thing = [Thing()]
    assert dropped()
    holder.thing[0] = Thing()
    assert dropped()
    holder.thing[:] = [Thing()]
    assert dropped()
    del holder.thing[0]
    assert dropped()


@check
def methods_that_let_go():
    items = [Thing()]
    items.clear()
    assert dropped()
    items = collections.deque([Thing()])
    items.popleft()
    assert dropped()
    items = {1: Thing()}
    items.pop(len(items) if items else 0, {2: 2}.pop(2))
    assert dropped()
    holder = Holder(Thing())
    holder.close(1 if holder else 2, force=True)
    assert dropped()
    holder = Holder(Thing())
    holder.close(*items, **{"force": True})
    assert dropped()


@check
def other_calls():
    ignore(Thing())
    assert not dropped()
    Thing()
    assert not dropped()
    holder = Holder(Thing())
    holder.closed()
    assert not dropped()
    items = [1]
    items.pop(bool(Thing()) - 1)
    assert not dropped()
    holder = Holder(Thing())
    holder.closed(items.pop)
    assert not dropped()
    items = [Holder(Thing())]
    items.pop().closed()
    assert not dropped()
    call = lambda method: method()  # noqa: E731
    holder = Holder(Thing())
    call(holder.close)
    assert not dropped()


@check
def the_ends_of_loops_and_handlers():
    for _ in zip([], [Thing()]):
        pass
    assert not dropped()
    try:
        raise Thing()
    except Thing as error:
        ignore(error)
    assert not dropped()
