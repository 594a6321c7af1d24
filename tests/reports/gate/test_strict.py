"""--strict, and what excuses an accumulation from it."""

import json
import sys

import pytest
from reports_support import STOPPING_JOB, check_schema


def test_only_an_accumulation_that_stopped_fails_and_the_verdict_stays(mleak, stopping):
    mleak.command("check", stopping(1, "load"))
    mleak.command("check", stopping(0, "load"), "--strict")
    lines = mleak.command("check", stopping(1, "load"), "--strict", status=1).stdout.splitlines()
    assert lines[0].startswith("mleak: 1 accumulation fails --strict in `python job.py")
    assert lines[3].endswith("job.py:9 in fill. It stopped growing, and is still held; --strict fails it.")
    report = check_schema(mleak.report(stopping(1), "--strict"))
    assert (report["verdict"], report["strict"], report["findings"]) == ("clean", True, [])


def test_it_makes_a_gate_of_run(mleak):
    (mleak.folder / "job.py").write_text(STOPPING_JOB)
    mleak.command("run", "--strict", "--", sys.executable, "job.py", 1, status=1)


@pytest.mark.parametrize("kind", ["baseline", "json", "suppressions"])
def test_one_that_is_known_passes_and_a_new_one_in_its_function_does_not(mleak, stopping, kind):
    mleak.command("report", stopping(1, "load"), "--strict", "--format", kind, "-o", "known")
    known = "--suppressions=known" if kind == "suppressions" else "--baseline=known"
    text = mleak.command("check", stopping(1), "--strict", known).stdout
    assert ("; it is suppressed by" if kind == "suppressions" else "; it is in the baseline") in text
    assert "did not appear" not in text
    if kind != "suppressions":  # whose entries are for whole functions
        mleak.command("check", stopping(2), "--strict", known, status=1)
        accumulations = mleak.report(stopping(2), known)["accumulations"]
        assert [(one["culprit"]["line"], one.get("excuse")) for one in accumulations] == [
            (9, "baseline"),
            (10, None),
        ]


def test_a_baseline_does_not_excuse_another_line_in_its_place(mleak, stopping):
    mleak.command("report", stopping(1), "--format=baseline", "-o", "known")
    assert json.loads((mleak.folder / "known").read_text())["mleak_baseline"] == 1
    edited = stopping(1, source=STOPPING_JOB.replace("6 << 20", "7 << 20"))
    mleak.command("check", edited, "--strict", "--baseline=known", status=1)


def test_nor_the_same_line_once_it_leaks(mleak, stopping):
    mleak.command("report", stopping(1), "--format=baseline", "-o", "known")
    leaking = stopping(1, source=STOPPING_JOB.replace("number < 12", "True"))
    mleak.command("check", leaking, "--baseline=known", status=1)
    (pair,) = json.loads(mleak.command("diff", leaking, stopping(1), "--format=json").stdout)["findings"]
    assert list(pair) == ["a"]
