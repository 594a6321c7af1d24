"""Which loops a running frame is in. A comment on a loop's header names it."""

import contextlib
import linecache
import sys
import types

from bytecode_reader import check, line_of, loops_at, running, version

starts = {}


def within(names=""):
    code = sys._getframe(1).f_code
    loops = loops_at(code, running(code)[1])
    found = [linecache.getline(__file__, line_of(code, loop.start)).split("# ")[-1].strip() for loop in loops]
    assert found == names.split(), found
    for name, loop in zip(found, loops):
        assert starts.setdefault((code, name), loop.start) == loop.start
    return loops


def fail():
    raise KeyError


@check
def nested_loops():
    within()
    for i in range(2):  # outer
        within("outer")
        left = 2
        while left:  # middle
            left -= 1
            for (j, _), _ in [((i, i), i)]:  # inner
                outer, middle, inner = within("outer middle inner")
                assert j == i
            within("outer middle")
        within("outer")
    else:
        within()
    assert [outer.iterator, middle.iterator, inner.iterator] == [0, -1, 1]
    names = sys._getframe().f_code.co_varnames
    assert (names[outer.variable], middle.variable, names[inner.variable]) == ("i", -1, "j")


@check
def a_while_with_several_ways_back():
    left = 4
    while left and left < 9:  # only
        left -= 1
        within("only")
        if left == 2:
            continue
        within("only")
        if left == 1:
            within("only")
            continue
        within("only")
    within()


@check
def a_loop_at_the_end_of_a_branch():
    for flag in (True, False):  # outer
        if flag:
            for _ in "ab":  # inner
                within("outer inner")
        else:
            within("outer")
        within("outer")


@check
def handlers_within_loops():
    for _ in range(2):  # outer
        left = 2
        while left:  # inner
            left -= 1
            try:
                with contextlib.suppress(KeyError):
                    within("outer inner")
                    fail()
                fail()
            except KeyError:
                within("outer inner")
                for _ in range(2):  # handling
                    within("outer inner handling")
            within("outer inner")


@check
def handlers_beside_loops():
    left = 2
    try:
        while left:  # first
            within("first")
            fail()
    except KeyError:
        within()
    while left:  # second
        left -= 1
        within("second")
    within()


@check
def a_loop_that_only_a_handler_repeats():
    left = 3
    while left:  # retry
        try:
            left -= 1
            within("retry")
            return fail() if left else None
        except KeyError:
            within("retry")


@check
def a_loop_whose_last_lines_only_a_handler_reaches():
    left = 2
    while left:  # only
        left -= 1
        try:
            within("only")
            if left:
                fail()
        except KeyError:
            pass
        else:
            within("only")
            continue
        within("only")


@check
def a_loop_that_only_a_handler_leaves():
    items = [1, 2]
    while items is not None:  # only
        try:
            within("only")
            items.pop()
        except IndexError:
            break
    within()


@check
def comprehensions():
    inlined = "outer " if version >= 312 else ""
    for _ in range(2):  # outer
        [within(inlined + "list") for _ in range(2)]  # list
        list(within("lazy") for _ in range(2))  # lazy
        within("outer")


@types.coroutine
def pause():
    yield


async def ticks():
    for tick in range(2):
        await pause()
        yield tick


@check
async def coroutines():
    await pause()
    within()
    left = 2
    while left:  # outer
        left -= 1
        within("outer")
        async for _ in ticks():  # inner
            await pause()
            within("outer inner")
        within("outer")
    within()
    for _ in range(2):  # last
        await pause()
        within("last")


@check
def offsets_outside_the_code_and_little_room():
    code = sys._getframe().f_code
    for _ in "a":  # outer
        for _ in "b":  # inner
            assert [loop.iterator for loop in loops_at(code, running(code)[1], capacity=1)] == [0]
    assert [loops_at(code, offset) for offset in (-2, -1, 0, len(code.co_code), 1 << 40)] == [[]] * 5


def traced():
    code = sys._getframe().f_code
    for _ in range(2):
        loops = loops_at(code, running(code)[1])
    return len(loops)


@check
def a_tracer_hides_loops_but_a_profiler_does_not():
    for install, expected in ((sys.setprofile, 1), (sys.settrace, 0 if version >= 312 else 1)):
        install(lambda *_: None)
        found = traced()
        install(None)
        assert found == expected
