"""Judges the runs that scripts/record-corpus has recorded, so it needs no framework and no clock."""

import importlib
import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import ROOT

CORPUS = Path(__file__).parent
NAMES = sorted({path.name.partition(".")[0] for kind in ("*.zst", "*.json") for path in CORPUS.glob(kind)})
# conda-forge builds in /home/conda, and its libraries name their sources there. One program makes up a path.
LOCAL_PATH = rb"(?<![\w.])/(?:root|work|tmp(?!/no-such-)|mnt|Users|home(?!/conda/))/[ -~]*|/\.cache/[ -~]*"

each_recording = pytest.mark.parametrize("name", NAMES)


@each_recording
def test_the_verdict(mleak, monkeypatch, name):
    monkeypatch.syspath_prepend(ROOT / "scripts/benchmarks")
    judge, pack = importlib.import_module("_truth"), CORPUS / f"{name}.mleak.zst"
    truth = judge.Truth(**json.loads((CORPUS / f"{name}.json").read_text()))
    (mleak.folder / "rules").write_text(truth.suppression)
    arguments = (pack, "--suppressions=rules")
    assert judge.shortfall(truth, mleak.report(*arguments)) is None, mleak.command(
        "report", *arguments
    ).stdout


@each_recording
def test_nothing_tells_where_it_was_recorded(mleak, name):
    pack = CORPUS / f"{name}.mleak.zst"
    assert re.findall(LOCAL_PATH, subprocess.check_output(["zstd", "--decompress", "--stdout", pack])) == []
    assert {process["host"] for process in mleak.report(pack, "--all")["processes"]} == {"node1"}
