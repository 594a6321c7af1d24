"""Repeats a test out of sight, fixtures and all, and then lets pytest run it once more in the usual way."""

from __future__ import annotations

import tempfile
from collections.abc import Generator
from pathlib import Path
from typing import Any, cast

import pytest
from _pytest.runner import runtestprotocol

import mleak
from mleak import _recording

from . import _judge, _preload

NOT_RECORDED = (
    "mleak: this process is not being recorded, so the test could not be judged. "
    "On a remote xdist worker, put `mleak --lib` in LD_PRELOAD"
)


class RepeatFailed(Exception):
    """Holds why the test should fail, or None if its usual run will show that or skip it."""


class LeakFinder:
    def __init__(self, config: pytest.Config) -> None:
        self.every_test: bool = config.option.mleak_all
        self.suppressions = [config.rootpath / name for name in config.getini("mleak_suppressions")]
        self.capture = _recording.own_capture() if _recording.shim_is_loaded() else None
        _judge.pause_search_for_keepers()
        self.failures: dict[str, str] = {}
        self.judged: set[str] = set()
        self.tally = 0
        # Not every failed report is one of these: a strict xfail fails a run that passes.
        self.raised: pytest.TestReport | None = None

    def pytest_collection_finish(self) -> None:
        # xdist's controller, which has yet to start the workers, does not collect.
        _preload.restore_environment()

    def _run_once(self, item: pytest.Item, number: int) -> None:
        sections, properties = len(item._report_sections), len(item.user_properties)
        self.raised = None
        # With its parent as the next item, only the fixtures of the test's own scope are torn down.
        runtestprotocol(item, log=False, nextitem=cast(pytest.Item, item.parent))
        del item._report_sections[sections:], item.user_properties[properties:]
        if self.raised:
            again = f"mleak: the test passed, but failed when it was repeated (run {number})\n\n"
            failure = (again if number > 1 else "") + self.raised.longreprtext
            raise RepeatFailed(failure if self.raised.failed else None)
        mleak.step()

    def _repeat(self, item: pytest.Item, settings: _judge.Settings, capture: Path) -> str | None:
        steps = settings.snapshot_steps()
        with tempfile.TemporaryDirectory(prefix="mleak-snapshots-") as folder:
            try:
                for number in range(1, settings.warmup + settings.repeats + 1):
                    self._run_once(item, number)
                    _judge.record_exactly(settings.exact)  # not the first run, with its imports
                    if number - settings.warmup in steps:
                        _judge.take_snapshot(capture, Path(folder), number - settings.warmup)
            finally:
                _judge.record_exactly(False)
            self.judged.add(item.nodeid)
            return _judge.find_leaks(capture, Path(folder), settings, self.suppressions)

    def _failure_of(self, item: pytest.Item, marker: pytest.Mark | None) -> str | None:
        try:
            settings = _judge.Settings(*marker.args, **marker.kwargs) if marker else _judge.Settings()
        except TypeError as error:
            return f"mleak: the marker is wrong: {error}"
        try:
            return self._repeat(item, settings, self.capture) if self.capture else NOT_RECORDED
        except RepeatFailed as error:
            return cast("str | None", error.args[0])
        except OSError as error:
            return f"mleak: this test could not be judged: {error}"

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> None:
        marker = item.get_closest_marker("mleak")
        only_listing = item.config.getoption("setuponly", False)
        if (marker or self.every_test) and not only_listing and (failure := self._failure_of(item, marker)):
            self.failures[item.nodeid] = failure

    # The innermost wrapper, so that xfail sees a leak as any other failure.
    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, Any]:
        failure = self.failures.pop(item.nodeid, None) if call.when == "call" else None
        if failure and not call.excinfo:
            call.excinfo = pytest.CallInfo.from_call(
                lambda: pytest.fail(failure, pytrace=False), "call"
            ).excinfo
        report = (yield).get_result()
        if call.excinfo and not self.raised:
            self.raised = report
        if call.when == "call" and item.nodeid in self.judged:
            report.mleak_judged = True

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self.tally += getattr(report, "mleak_judged", False)

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        advice = "" if self.tally else "; mark some with @pytest.mark.mleak, or give --mleak-all"
        terminalreporter.write_line(
            f"mleak: judged {self.tally} test{'' if self.tally == 1 else 's'}{advice}"
        )
