"""--baseline, and the ids that it rests on."""

import json
import sys

import pytest
from reports_support import JOB, NATIVE_JOB, SAMPLES, check_schema, compile_job


def write_baseline(mleak, *run, kind="baseline"):
    mleak.command("report", *run, "--format", kind, "-o", "known.json")
    return mleak.folder / "known.json"


@pytest.mark.parametrize("kind", ["baseline", "json"])
def test_only_a_new_leak_fails_even_in_the_same_function(mleak, packed, kind):
    baseline = write_baseline(mleak, packed(), kind=kind)
    assert "in the baseline" in mleak.command("check", packed(), "--baseline", baseline).stdout
    mleak.command("check", packed("second"), "--baseline", baseline, status=1)
    report = check_schema(mleak.report(packed("second"), "--baseline", baseline))
    assert [finding["culprit"]["line"] for finding in report["findings"]] == [10]
    assert [(finding["culprit"]["line"], finding["excuse"]) for finding in report["excused"]] == [
        (8, "baseline")
    ]


def test_an_id_survives_a_rebuild_in_another_folder_with_shifted_lines(mleak):
    mleak.trace(compile_job(mleak, NATIVE_JOB, "-O0", "-no-pie"), MLEAK_REPORT=0)
    before = mleak.report()["findings"][0]
    baseline = write_baseline(mleak)
    edited = "\n\n\n" + NATIVE_JOB.replace("malloc(256 << 10);", "malloc( 256<<10 ); /* known */")
    job = compile_job(mleak, edited, "-O2", "-fPIE", "-pie", name="elsewhere/job.c")
    mleak.command("run", "--check", "--baseline", baseline, "--", job)
    after = mleak.report()["findings"][0]
    assert (after["id"], after["culprit"]["line"]) == (before["id"], before["culprit"]["line"] + 3)
    assert after["culprit"]["offset"] != before["culprit"]["offset"]
    done = mleak.command("run", "--check", "--baseline", baseline, "--", job, "more", status=1)
    assert "1 new leak" in done.stderr
    assert "   job.c:16 in keep_history" in done.stderr


def test_the_stored_baseline_of_version_1_still_knows_its_leak(mleak):
    (mleak.folder / "job.py").write_text("\n\n" + JOB)
    mleak.command("run", "--check", "--baseline", SAMPLES / "baseline-1.json", "--", sys.executable, "job.py")
    assert len(mleak.report()["findings"]) == 1


def test_without_the_source_a_function_may_leak_from_as_many_lines_as_before(mleak, packed):
    for name, run in (("one", packed()), ("two", packed("second"))):
        mleak.command("pack", run, "--no-source", "-o", name)
    for known, same, more in ((packed(), "one", "two"), ("one", packed(), packed("second"))):
        baseline = write_baseline(mleak, known)
        mleak.command("check", same, "--baseline", baseline)
        assert "1 new leak" in mleak.command("check", more, "--baseline", baseline, status=1).stdout


def test_a_new_line_is_not_hidden_among_known_ones_that_share_native_code(mleak):
    compile_job(
        mleak, "#include <stdlib.h>\nvoid *get(int n) { return malloc(n << 17); }", "-shared", name="lib.c"
    )
    for count in (4, 5):
        lines = "".join(f"\n    lib.get({size})" for size in range(count, 0, -1))
        job = JOB.replace("def load():", f"lib = ctypes.CDLL('./lib')\ndef load():{lines}")
        (mleak.folder / "job.py").write_text(job)
        mleak.trace(sys.executable, "job.py", "fixed", MLEAK_REPORT=0)
        if count == 4:
            assert len(check_schema(mleak.report())["findings"][0]["related_ids"]) == 3
            baseline = write_baseline(mleak, kind="json")
    assert [finding["source"] for finding in mleak.report("--baseline", baseline)["findings"]] == [
        "lib.get(5)"
    ]


def test_a_baseline_can_be_written_over_itself_and_says_what_was_fixed(mleak, packed):
    baseline = write_baseline(mleak, packed("second"))
    done = mleak.command("check", packed(), "--baseline", baseline, f"--write=baseline={baseline}")
    assert "1 of the baseline's 2 did not appear" in done.stdout
    assert len(json.loads(baseline.read_text())["findings"]) == 1


def test_a_baseline_as_windows_saves_it(mleak, packed):
    baseline = write_baseline(mleak, packed())
    baseline.write_bytes(baseline.read_text().replace("\n", "\r\n").encode("utf-16"))
    assert "no new leak" in mleak.command("check", packed(), "--baseline", baseline).stdout


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "not valid JSON"),
        ('{\n"findings": [\n<<<<<<< HEAD', "known.json:3: not valid JSON"),
        ("[]", "neither a baseline nor a JSON report"),
        ('{"mleak_baseline": 2, "findings": []}', "newer mleak (version 2)"),
        ('{"mleak_baseline": 1, "findings": [{"id": "abc"}]}', "finding 1 has no valid id"),
        ("[" * 100000, "not valid JSON"),
        (" " * (17 << 20), "larger than the limit of 16 MiB"),
    ],
    ids=range(7),
)
def test_a_bad_baseline_is_named(mleak, packed, text, message):
    (mleak.folder / "known.json").write_text(text)
    assert message in mleak.command("check", packed(), "--baseline=known.json", status=2).stderr
