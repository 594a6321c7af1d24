"""`pytest --mleak` fails the marked tests that leak.

Every pytest run of whoever installed mleak imports this module, so it only declares the options. The rest is
imported when one of them is given.
"""

from __future__ import annotations

from collections.abc import Generator

import pytest

MARKER = (
    "mleak(repeats=20, warmup=3, floor='64KiB', handle_floor=None, max_growth=None, exact=True): "
    "with --mleak, repeat this test, and fail it if it leaks"
)


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("mleak", "finding leaks")
    group.addoption(
        "--mleak", action="store_true", help="repeat the tests marked `mleak`, and fail those that leak"
    )
    group.addoption("--mleak-all", action="store_true", help="the same for every test, marked or not")
    parser.addini("mleak_suppressions", "suppression files, for --mleak", type="args")


def _is_wanted(options: object) -> bool:
    return any(getattr(options, name, False) for name in ("mleak", "mleak_all"))


# This comes before pytest captures the output and before any conftest.py imports a framework.
@pytest.hookimpl(hookwrapper=True, tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    if _is_wanted(early_config.known_args_namespace):
        from . import _preload

        _preload.restart_if_possible(early_config)
    yield


@pytest.hookimpl(tryfirst=True)
def pytest_cmdline_main(config: pytest.Config) -> int | None:
    if not _is_wanted(config.option):
        return None
    from . import _preload

    return _preload.run_in_child_if_needed(config)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", MARKER)
    if _is_wanted(config.option):
        from . import _repeat

        config.pluginmanager.register(_repeat.LeakFinder(config), "mleak-finder")
