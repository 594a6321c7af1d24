"""The counts that running loops keep."""

import contextlib
import itertools
import sys

from bytecode_reader import check, first_failing_read, loops_at, read_count, read_counter, running

# As much of tqdm as is read.
BAR = """
class Bar:
    def __init__(self, iterable, disable=False):
        self.iterable, self.disable = iterable, disable

    def __iter__(self):
        iterable = self.iterable
        if self.disable:
            for obj in iterable:
                yield obj
            return
        n = 0
        try:
            for obj in iterable:
                yield obj
                n += 1
        finally:
            self.n = n

class NotebookBar(Bar):
    def __iter__(self):
        try:
            for obj in super().__iter__():
                yield obj
        except KeyError:
            raise
"""


def define(source, file):
    names = {"counts": counts}
    exec(compile(source, file, "exec"), names)
    return names


def counts():
    code = sys._getframe(1).f_code
    frame, offset = running(code)
    return [read_counter(frame, loop) for loop in loops_at(code, offset)]


def words():
    yield from "abcd"


def positions(iterable):
    found = []
    for _ in iterable:
        found.append(counts()[0])
        if len(found) == 4:
            break
    if not any(found):
        return None
    assert len({count.iterator for count in found}) == 1
    return [count.position - found[0].position for count in found]


class Sequence:
    def __getitem__(self, index):
        return "a"


@check
def built_in_iterators():
    letters = dict.fromkeys("abcd")
    for iterable in (
        *(range(4), range(50, 0, -7), enumerate(words(), 9), list("abcd"), tuple("abcd"), iter(list("abcd"))),
        *("abcd", "äbcd", b"zaza", Sequence(), reversed(list("abcd")), reversed("abcd"), set("abcd")),
        *(letters, letters.values(), letters.items(), zip(range(4), words()), map(str, zip("abcd"))),
        *(map(str, itertools.count(5)), itertools.repeat("a", 4), itertools.islice(words(), 4)),
        itertools.islice(itertools.repeat("a"), 2, 12, 3),
    ):
        assert positions(iterable) == [0, 1, 2, 3], iterable


@check
def what_keeps_no_count():
    impostor = type("enumerate", (), {"__iter__": lambda self: self, "__next__": lambda self: "a"})
    for iterable in (words(), impostor(), itertools.repeat("a"), zip(), zip(words()), itertools.count(0.5)):
        assert positions(iterable) is None, iterable
    left = 1
    while left:
        left -= 1
        assert counts() == [None]


bars = [define(BAR, f"/{folder}/site-packages/tqdm/std.py") for folder in ("plain", "größe", "読む")]
other = define(BAR, "/site-packages/other/std.py")


@check
def progress_bars():
    for names in bars:
        for bar in (names["Bar"], names["NotebookBar"]):
            assert positions(bar(words())) == [0, 1, 2, 3]
            assert positions(bar(list("abcd"), disable=True)) == [0, 1, 2, 3]
            assert positions(bar(words(), disable=True)) is None
    assert positions(other["Bar"](words())) is None


@check
def the_first_variable_stands_in():
    for step, _ in ((each, None) for each in (0, 1, -5, 1 << 40)):
        assert counts()[0].position == step


class Manager:
    async def __aenter__(self):
        pass

    async def __aexit__(self, *_):
        pass


@check
async def iterators_among_other_things_on_the_stack():
    shared = 0
    async with Manager():
        for i, _ in enumerate(words()):
            with contextlib.ExitStack(), contextlib.suppress(KeyError):
                try:
                    raise KeyError
                except KeyError:
                    for j, _ in enumerate(words(), 10):
                        assert [count.position for count in counts()] == [i + 1, j + 1]
                finally:
                    for k, _ in enumerate(words(), 20):
                        assert [count.position for count in counts()] == [i + 1, k + 1]
            found = max(
                [],
                [counts()[-1].position + shared for _ in enumerate(words(), 30)],
                key=lambda _: _ and [shared],
            )
            assert found == [31, 32, 33, 34]


ASSIGNMENTS = "; ".join(f"v{i} = i" for i in range(300))
BIG = f"""
def big():
    for i in (0, 0):
        {ASSIGNMENTS}
        for last in (n for n in (7, 8)):
            yield counts()
"""
big = define(BIG, "big.py")


@check
def a_function_with_long_arguments():
    found = [(outer.position, inner.position) for outer, inner in big["big"]()]
    assert found == [(1, 7), (1, 8), (2, 7), (2, 8)]


@check
def reads_are_few_and_may_fail():
    for _ in range(2):
        counts()
        read_count.value = 0
        assert counts()[0]
        assert read_count.value == 1
    for allowed in range(12):
        for _ in zip(bars[0]["NotebookBar"]("a")):
            read_count.value, first_failing_read.value = 0, allowed
            counts()
            first_failing_read.value = sys.maxsize
