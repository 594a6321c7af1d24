"""The variables of functions, frames and generators, and the roots."""

import functools
import sys
import threading
from ctypes import c_size_t

from inspector import (
    call,
    check,
    edges,
    frame_edges,
    ids,
    named,
    pointer_from,
    running_frame,
    scope_name,
    targets,
)


@check
def functions():
    seen, other, first, second = [], [], [], []

    def hook(argument, history=first, *rest, cache=second):
        own = argument
        return lambda: (own, seen, other)

    hook.calls = []
    found = edges(hook)
    cells = dict(zip(hook.__code__.co_freevars, hook.__closure__))
    assert named(found, "closure") == ids(**cells) and set(cells) == {"seen", "other"}
    assert named(found, "default") == ids(history=first, cache=second)
    assert named(found, "attribute") == ids(calls=hook.calls)
    assert not {id(globals()), id(hook.__globals__["__builtins__"])} & {edge.target for edge in found}
    assert edges(cells["seen"]) == [("internal", None, id(seen))] and scope_name(hook) == "hook"


class Pause:
    def __await__(self):
        yield


@check
def generators():
    def produce(source, removed):
        del removed
        buffer = [source]
        for _ in source:
            yield buffer

    source = iter([None, None])
    generator = produce(source, print)
    assert named(edges(generator), "local") == ids(source=source, removed=print)
    assert not targets(edges(generator), "temporary")
    buffer = next(generator)
    assert named(edges(generator), "local") == ids(source=source, buffer=buffer, _=None)
    assert targets(edges(generator), "temporary") == [id(source)] and scope_name(generator) == "produce"
    assert not targets(edges(generator.gi_frame), "local")
    list(generator)
    assert not targets(edges(generator), "local", "temporary")

    def look_inside():
        yield edges(executing), frame_edges(running_frame(0))

    executing = look_inside()
    as_object, as_frame = next(executing)
    assert not targets(as_object, "local") and "executing" in named(as_frame, "local")


@check
def coroutines():
    async def serve(requests):
        await Pause()

    async def stream(chunks):
        yield await Pause()

    kept = []
    coroutine, generator = serve(kept), stream(kept)
    coroutine.send(None)
    step = generator.asend(None)
    step.send(None)
    assert named(edges(coroutine), "local") == ids(requests=kept)
    assert targets(edges(coroutine), "temporary") == [id(coroutine.cr_await)]
    assert named(edges(generator), "local") == ids(chunks=kept) and scope_name(generator) == "stream"


@check
def finished_frames():
    def inner(batch):
        for _ in [batch]:
            raise ValueError

    def outer(loader):
        inner(loader[0])

    loader = [[]]
    try:
        outer(loader)
    except ValueError as error:
        frame = error.__traceback__.tb_next.tb_next.tb_frame
    found = edges(frame)
    assert named(found, "local") == ids(batch=loader[0], _=loader[0]) and scope_name(frame) == "inner"
    assert named(found, "attribute") == ids(f_back=frame.f_back) and not targets(found, "temporary", "field")
    assert named(edges(frame.f_back), "local")["loader"] == id(loader)
    frame.clear()
    assert not targets(edges(frame), "local")


@check
def running_frames():
    free, results = [], []

    def train(model, source, call_through):
        def close_over():
            return shared, free

        shared = []
        for _ in source:
            call_through()
        return close_over

    def through_python():
        results.append(frame_edges(running_frame(1)))

    # A frame that calls through C does not save the top of its stack before 3.14.
    for call_through in (through_python, functools.partial(through_python)):
        model, source = object(), iter([None])
        closure = train(model, source, call_through)
        cells = dict(zip(closure.__code__.co_freevars, closure.__closure__))
        variables = named(results[-1], "local")
        expected = ids(model=model, source=source, close_over=closure, **cells)
        assert {name: variables[name] for name in expected} == expected
        assert targets(results[-1], "temporary")[0] == id(source)


@check
def dead_slots():
    @functools.partial
    def look():
        return frame_edges(running_frame(1))

    def work(stale, source):
        for _ in source:
            len([len, len, len, len, len, len, bytes(449), stale])
            return look()

    source = iter([None])
    stale = object()
    temporaries = targets(work(stale, source), "temporary")
    assert id(source) in temporaries and id(stale) not in temporaries


@check
def roots():
    interpreter, own = pointer_from("PyInterpreterState_Get"), pointer_from("PyThreadState_Get")
    assert call("modules", c_size_t, interpreter) == id(sys.modules)
    own_dict = pointer_from("PyThreadState_GetDict")
    assert call("thread_dict", c_size_t, own) == own_dict
    assert call("frame_globals", c_size_t, running_frame(0)) == id(globals())
    states, started, release = [], threading.Event(), threading.Event()

    def work():
        states.append(pointer_from("PyThreadState_Get"))
        started.set()
        release.wait()

    threading.Thread(target=work, daemon=True).start()
    started.wait()
    newest = call("first_thread", c_size_t, interpreter)
    assert [newest] == states and call("next_thread", c_size_t, newest) == own
    assert call("next_thread", c_size_t, own) == 0
    release.set()
