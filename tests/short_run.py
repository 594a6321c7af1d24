"""Chooses the cases that run without --slow."""

import collections

import pytest

SKIP = pytest.mark.skip(reason="left out of the short run; see scripts/test --slow")


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the cases that the short run leaves out")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow(but=()): needs --slow, but for the cases with these ids")
    config.addinivalue_line(
        "markers", "matrix: without --slow, each value of each parameter runs in some case"
    )


def diagonal(cases):
    """The fewest rows of a full product that have each value of each column."""
    columns = [list(dict.fromkeys(column)) for column in zip(*cases)]
    return {tuple(column[i % len(column)] for column in columns) for i in range(max(map(len, columns)))}


def values_of(item):
    return tuple(map(repr, item.callspec.params.values()))


def left_out(items):
    matrices = collections.defaultdict(list)
    for item in items:
        if item.get_closest_marker("matrix"):
            matrices[item.function].append(item)
        slow = item.get_closest_marker("slow")
        if slow and item.name not in [f"{item.originalname}[{case}]" for case in slow.kwargs.get("but", ())]:
            yield item
    for matrix in matrices.values():
        kept = diagonal([values_of(item) for item in matrix])
        yield from (item for item in matrix if values_of(item) not in kept)


# After -k and -m, so that a case which is asked for alone is the whole of its matrix.
@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(config, items):
    if not config.option.slow:
        for item in left_out(items):
            item.add_marker(SKIP)
