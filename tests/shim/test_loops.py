"""Loops are counted with no marks, and a statement that frees memory is told from a return."""

import sys

import pytest
from harness import PROGRAMS, marked_lines

SHAPES = PROGRAMS / "loop_shapes.py"
TURNS, BLOCK = 200, 200_000


@pytest.mark.parametrize(
    "shape",
    ["over_range", "over_enumerate", "over_list", "over_generator", "over_batches", "nested", "busy_while"],
)
@pytest.mark.matrix
def test_the_rate_is_by_the_turns_of_the_loop(mleak, each_python, shape):
    mleak.trace(each_python, SHAPES, shape)
    (finding,) = mleak.report()["findings"]
    growth = finding["growth"]
    assert growth["step"]["kind"] == "turn"
    assert {growth["step"]["loop"]["line"]} == marked_lines(SHAPES, shape)
    assert growth["per_step"] == pytest.approx(BLOCK, rel=0.05)


def test_turns_that_cannot_be_counted_give_no_rate_per_step(mleak):
    mleak.trace(sys.executable, SHAPES, "quiet_while")
    (finding,) = mleak.report()["findings"]
    assert {finding["allocated_at"][0]["at"]["line"]} == marked_lines(SHAPES, "quiet_while")
    assert "per_step" not in finding["growth"]


@pytest.mark.parametrize("ending", ["clear", "assign", "del", "slice", "pop", "raise", "exit"])
@pytest.mark.matrix
def test_only_what_a_statement_lets_go_of_is_released(mleak, each_python, ending):
    mleak.trace(each_python, SHAPES, "over_range", ending)
    report = mleak.report()
    reasons = [accumulation["reason"] for accumulation in report["accumulations"]]
    assert (report["verdict"], reasons) == (
        ("leak", []) if ending in ("raise", "exit") else ("clean", ["released"])
    )


@pytest.mark.parametrize(("when_cancelled", "verdict"), [("kept.clear()", "leak"), ("pass", "clean")])
def test_a_statement_releases_nothing_if_it_is_part_of_teardown(mleak, when_cancelled, verdict):
    script = f"""
import asyncio, ctypes
kept, mark = [], ctypes.CDLL(None).mleak_mark_step
async def wait():
    try:
        await asyncio.Event().wait()
    finally:
        {when_cancelled}
async def train():
    asyncio.create_task(wait())
    for step in range({TURNS}):
        kept.append(bytes({BLOCK}))
        mark()
        await asyncio.sleep(0)
asyncio.run(train())
kept.clear()
"""
    mleak.trace(sys.executable, "-c", script)
    assert mleak.report()["verdict"] == verdict


BOUNDS = {
    "collections.deque(maxlen=5000); add = kept.append": 5000,
    "queue.Queue(5000); add = kept.put": 5000,
    "queue.Queue(); add = kept.put": None,
    "collections.deque(maxlen=10**12); add = kept.append": None,
    "collections.deque([[], [], [], []], 4); add = lambda block: kept[step % 4].append(block)": None,
    "collections.deque([[], [], [], []], 40); add = lambda block: kept[step % 4].append(block)": None,
}


@pytest.mark.parametrize(("keeper", "bound"), BOUNDS.items())
def test_a_bound_counts_if_it_fits_and_limits_the_growth(mleak, keeper, bound):
    script = f"""
import collections, ctypes, queue
kept = {keeper}
for step in range({TURNS}):
    add(bytes({BLOCK}))
    ctypes.CDLL(None).mleak_mark_step()  # the loop takes a millisecond, which no clock can judge
    if step in (60, 150):
        ctypes.CDLL(None).mleak_find_keepers()
"""
    mleak.trace(sys.executable, "-c", script)
    report = mleak.report()
    assert report["verdict"] == ("clean" if bound else "leak")
    if bound:
        (accumulation,) = report["accumulations"]
        assert accumulation["reason"] == "bounded"
        assert accumulation["full_bytes"] == pytest.approx(bound * BLOCK, rel=0.05)
