"""Keepers change what is excused only where a suppression names one."""

import json

import pytest
from keepers_support import WHOLE, keeper, snapshot, variable

BOTH = {"large": WHOLE, "small": WHOLE // 2}


def suppress(mleak, *entries):
    (mleak.folder / "known.supp").write_text("\n".join(entries))
    return mleak.report("--suppressions=known.supp")


@pytest.mark.parametrize("known", [0, 1])
def test_a_baseline_of_one_line_does_not_excuse_another_with_its_keeper(mleak, captures, known):
    (capture,) = captures("small")
    ids = [finding["id"] for finding in mleak.report()["findings"]]
    (mleak.folder / "known.json").write_text(
        json.dumps({"mleak_baseline": 1, "findings": [{"id": ids[known]}]})
    )
    capture.write(snapshot(keeper(holds=BOTH)))
    report = mleak.report("--baseline=known.json")
    assert [finding["id"] for finding in report["excused"]] == [ids[known]]
    assert [finding["id"] for finding in report["findings"]] == [ids[1 - known]]


@pytest.mark.parametrize(
    ("kind", "option"),
    [("baseline", "--baseline"), ("json", "--baseline"), ("suppressions", "--suppressions")],
)
def test_what_is_written_covers_every_line_with_or_without_snapshots(mleak, captures, kind, option):
    (capture,) = captures("small", "file")
    capture.write(snapshot(keeper(holds=BOTH | {"file": 40})))
    assert len(mleak.report()["findings"]) == 1
    mleak.command("report", "--format", kind, "-o", "known")
    mleak.command("check", option, "known")
    capture.keepers.unlink()
    mleak.command("check", option, "known")


def test_a_baseline_is_the_same_with_or_without_snapshots(mleak, captures):
    (capture,) = captures("small", "file")
    before = mleak.command("report", "--format=baseline").stdout
    capture.write(snapshot(keeper(holds=BOTH | {"file": 40})))
    assert mleak.command("report", "--format=baseline").stdout == before


def test_a_leak_entry_goes_by_the_allocating_stack(mleak, captures):
    captures()[0].write(snapshot(keeper()))
    assert suppress(mleak, "leak:job.py:train")["verdict"] == "clean"
    assert suppress(mleak, "leak:job.py:keep", "leak:history")["verdict"] == "leak"


@pytest.mark.parametrize(
    ("entry", "matches"),
    [
        ("keeper:trainer.history", True),
        ("Keeper : ^trainer.*y$", True),
        ("keeper:^history", False),
        ("keeper:job.py", False),
    ],
)
def test_a_keeper_can_be_suppressed_by_its_name(mleak, captures, entry, matches):
    captures("fork")[0].write(snapshot(keeper()))
    report = suppress(mleak, entry)
    assert report["verdict"] == ("clean" if matches else "leak")
    assert (len(report["excused"]), len(report["unused_suppressions"])) == (matches, not matches)


def test_a_known_keeper_hides_no_other_leak_of_its_line(mleak, captures):
    (capture,) = captures()
    capture.write(snapshot(keeper(variable("rows")), keeper(variable("index"))))
    assert suppress(mleak, "keeper:rows")["verdict"] == "leak"
    assert suppress(mleak, "keeper:rows", "keeper:index")["verdict"] == "clean"
    capture.write(snapshot(keeper(variable("rows"), holds={"large": WHOLE * 0.6})))
    assert suppress(mleak, "keeper:rows")["verdict"] == "leak"


def test_an_entry_without_a_name_is_refused(mleak, captures):
    captures()
    (mleak.folder / "bad.supp").write_text("keeper:\n")
    assert "name a variable" in mleak.command("check", "--suppressions=bad.supp", status=2).stderr
