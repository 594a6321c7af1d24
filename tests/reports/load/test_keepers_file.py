"""The file of keepers, beside a capture and in a pack."""

import shutil

import pytest
from harness import ROOT
from keepers_support import LINES, keeper, snapshot, variable
from reports_support import FORMATS, tool

SECRET = [*variable("users"), {"via": "key", "name": "ada@example.invalid", "type": "list"}]

DAMAGE = {
    "empty": lambda capture: capture.keepers.write_text(""),
    "cut": lambda capture: capture.keepers.write_text(capture.keepers.read_text()[:-9]),
    "foreign": lambda capture: capture.keepers.write_text('{"version": 1, "snapshots": []}'),
    "past its path": lambda capture: capture.write(snapshot(keeper()), snapshot(keeper(named=9))),
    "before its path": lambda capture: capture.write(snapshot(keeper(named=0))),
    "negative": lambda capture: capture.write(snapshot(keeper(holds={"large": -1}))),
    "of another type": lambda capture: capture.write(snapshot(keeper(type=[]))),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_costs_only_the_keepers(mleak, captures, damage):
    (capture,) = captures()
    before = mleak.report()
    capture.write(snapshot(keeper()))
    DAMAGE[damage](capture)
    after = mleak.report()
    assert after["findings"][0].pop("no_keeper")["reason"] == "unreadable"
    assert after == before | {"notes": [f"{capture.keepers.name} is damaged, so that process has no keepers"]}


def test_a_newer_file_is_named_as_such_and_its_keys_stay_out_of_a_pack(mleak, captures):
    captures()[0].write(snapshot(keeper(SECRET)), version=2)
    mleak.command("pack", "--no-source")
    for run in (mleak.directory, "run.mleak.zst"):
        assert "written by a newer mleak (version 2" in mleak.command("check", run, status=1).stdout
    assert "ada@" not in mleak.untraced(tool("zstd"), "-dc", "run.mleak.zst").stdout


def test_the_next_file_in_the_making_is_passed_over(mleak, captures):
    (capture,) = captures()
    capture.write(snapshot(keeper()))
    before = mleak.report()
    capture.path.with_suffix(".keepers-new").write_text('{"format":')
    assert mleak.report() == before
    assert mleak.report(capture.path)["findings"] == before["findings"]


def test_a_pack_has_the_keepers_with_their_lines(mleak, captures):
    def all_formats(run):
        mleak.command("report", run, *(f"--write={kind}={kind}" for kind in FORMATS))
        return {kind: (mleak.folder / kind).read_bytes() for kind in FORMATS}

    captures("fork")[1].write(snapshot(keeper(SECRET)))
    before = all_formats(mleak.directory)
    assert b"kept.append(values)" in before["text"]
    mleak.command("pack")
    shutil.rmtree(mleak.directory)
    mleak.command("pack", "run.mleak.zst", "-o", "again")
    assert all_formats("run.mleak.zst") == all_formats("again") == before


def test_a_pack_without_source_has_no_keys(mleak, captures):
    captures()[0].write(snapshot(keeper(SECRET)))
    mleak.command("pack", "-o", "whole")
    mleak.command("pack", "whole", "--no-source")
    assert "ada@" in mleak.untraced(tool("zstd"), "-dc", "whole").stdout
    assert "ada@" not in mleak.untraced(tool("zstd"), "-dc", "run.mleak.zst").stdout
    (named,) = mleak.report("run.mleak.zst")["findings"][0]["keepers"]
    assert (named["name"], named["at"]["line"]) == ("users[...]", LINES["keeps"])


def test_runs_compare_alike_with_and_without_keepers(mleak, captures):
    (capture,) = captures("small")
    mleak.command("pack")
    capture.write(snapshot(keeper(holds={"large": 10 << 20, "small": 5 << 20})))
    text = mleak.command("diff", "run.mleak.zst", mleak.directory).stdout
    assert "Nothing grows in only one of them." in text
    assert f"kept by `trainer.history` in train() at job.py:{LINES['keeps']} in keep" in text


@pytest.mark.parametrize("sample", ["captures/keepers-1", "reports/samples/pack-3.mleak.zst"])
def test_a_stored_run_with_keepers_opens_whole(mleak, sample):
    kept, garbage = mleak.report(ROOT / "tests" / sample)["findings"]
    (keeper,) = kept["keepers"]
    assert (keeper["name"], keeper["type"], keeper["items"]) == ("logs['train']", "list", 213)
    assert (kept["count"], kept["culprit"]["line"], kept["allocated_at"][0]["at"]["line"]) == (300, 15, 14)
    assert (garbage["no_keeper"]["reason"], garbage["no_keeper"]["types"]) == ("gc_cycle", ["Cycle"])
